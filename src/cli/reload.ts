import { createLog } from '../app/log.ts';
import { unattendedWarnings } from '../bot/unattended/warnings.ts';
import { connectSocket } from '../operator/socket/client.ts';
import type { Reloaded } from '../ports/operator.ts';
import { SettingsError } from '../settings/check.ts';
import type { Config } from '../settings/config.ts';
import { type ConfigOption, requireConfig } from './config.ts';

export async function reload(options: ConfigOption): Promise<number> {
  const config = requireConfig(options);
  if (await reloadIfRunning(config)) return 0;
  throw new Error(`No bot is running on ${config.dataDir}. If you have changed dataDir, restart the bot.`);
}

/** Has the bot or the gateway of this config read its file again, and prints what came of that. */
export async function reloadIfRunning(config: Config): Promise<boolean> {
  const outcome = await (config.relay && !config.relay.host
    ? reloadGateway(config.relay.url, config)
    : reloadBot(config));
  if (!outcome) return false;
  if ('mistake' in outcome) throw new SettingsError(`${outcome.mistake}. The old config stays.`);
  const { file, applied, needsRestart } = outcome;
  if (applied.length > 0) console.log(`Reloaded ${file}: ${applied.join(', ')}.`);
  if (needsRestart.length > 0) console.log(`These take effect after a restart: ${needsRestart.join(', ')}.`);
  if (applied.length + needsRestart.length === 0) console.log(`Nothing has changed in ${file}.`);
  for (const warning of unattendedWarnings(config)) console.log(warning);
  return true;
}

async function reloadBot({ dataDir }: Config): Promise<Reloaded | undefined> {
  return (await connectSocket(dataDir))?.reload();
}

async function reloadGateway(url: string, config: Config): Promise<Reloaded> {
  const { callGateway } = await import('../../adapters/chat/relay/calls.ts');
  return (await callGateway(url, { kind: 'reload' }, createLog(config, 'error'))) as Reloaded;
}
