import { unattendedWarnings } from '../bot/unattended/warnings.ts';
import { glanceAt } from '../lanes/workspaces.ts';
import { isLocal } from '../settings/access.ts';
import type { Config } from '../settings/config.ts';
import { unlessAborted } from '../util/timers.ts';
import { type Host, type HostOptions, openHost } from './host.ts';
import { loadChats, platformsOf, type Welcome } from './platforms.ts';
import { type Connection, runService } from './service.ts';
import { Interrupts } from './signals.ts';

export interface ServeOptions extends Omit<HostOptions, 'platforms'> {
  welcome: Welcome;
  onReady?(connections: readonly Connection[]): Promise<void>;
}

/** Runs the bot until it is told to stop, or loses a platform for good. */
export async function serve({ welcome, onReady, ...options }: ServeOptions): Promise<number> {
  const { config, log } = options;
  const stop = new Interrupts().signal;
  const host = await openHost({ ...options, platforms: platformsOf(config) });
  if (!host) throw new Error(`Another Threadlane is using ${config.dataDir}. Stop it, or set another dataDir.`);
  await runService(host, {
    loadConnections: () => loadChats(config, host, { log, welcome, signal: stop }),
    async onReady(connections) {
      for (const warning of await unlessAborted(warningsOf(host, config), stop)) console.log(warning);
      console.log('Threadlane is ready. Ctrl-C stops it.');
      await onReady?.(connections);
    },
    stop,
    closeMs: 9000,
    log,
  });
  return 0;
}

async function warningsOf({ manager: { harnesses } }: Host, config: Config): Promise<string[]> {
  const { access, workspaces, limits } = config;
  const installed = [...(await harnesses.installed())];
  const costless = installed.filter((name) => !harnesses.get(name)?.abilities.cost);
  const venv = workspaces.some((one) => glanceAt(one).git) ? process.env.VIRTUAL_ENV : undefined;
  const inChat = platformsOf(config).some((platform) => !isLocal(platform));
  return [
    installed.length === 0 &&
      'No harness is installed. Install Claude Code, Codex, OpenCode or Gemini CLI, or add one under `harnesses`.',
    workspaces.length === 0 && 'There is no workspace yet. Add one under `workspaces`.',
    ...workspaces
      .map(glanceAt)
      .filter(({ missing }) => missing)
      .map(({ name, path }) => `There is no folder at ${path}. Requests for ${name} are refused until it is back.`),
    venv !== undefined &&
      `Tasks do not use the active Python venv ${venv}, since an install would change it. Have \`setup\` make their own.`,
    inChat &&
      access.users.length + access.admins.length === 0 &&
      'Nobody may use the bot yet. Mention it to learn your id, and add that to `access.admins`.',
    limits.dailyBudgetUsd !== undefined &&
      costless.length > 0 &&
      `limits.dailyBudgetUsd cannot count these harnesses, which report no cost: ${costless.join(', ')}.`,
    ...unattendedWarnings(config),
  ].filter((warning) => warning !== false);
}
