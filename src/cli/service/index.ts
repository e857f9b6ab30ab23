import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { loadConfig } from '../../app/config.ts';
import { findProgram } from '../../process/paths.ts';
import { SettingsError } from '../../settings/check.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { messageOf } from '../../util/strings.ts';
import { type ConfigOption, commandLine, requireConfig } from '../config.ts';
import { isBotRunning } from '../doctor/machine.ts';
import { serviceFor } from './describe.ts';
import { launchd } from './launchd.ts';
import type { ServiceManager } from './manager.ts';
import { systemd } from './systemd.ts';

const HARNESS_KEY = /^(ANTHROPIC|CLAUDE_CODE|OPENAI|CODEX|GEMINI|GOOGLE|AMP)_\w*(KEY|TOKEN)$/;

export async function install(options: ConfigOption): Promise<number> {
  const config = requireConfig(options);
  const manager = detectServiceManager();
  const service = serviceFor(config);
  const dotenv = join(dirname(config.file), '.env');
  try {
    loadConfig(config.file, service.env);
  } catch (error) {
    throw new SettingsError(
      `${messageOf(error)}. A service does not get this shell's variables, so put it in ${dotenv}.`,
    );
  }
  const isNew = !existsSync(manager.file);
  if (isNew && (await isBotRunning(config.dataDir))) {
    throw new Error(`A bot is already running on ${config.dataDir}. Stop it, and install the service then.`);
  }
  await mkdir(dirname(manager.file), { recursive: true });
  // The file is private because a proxy's address in it may hold a password.
  await writeAtomically(manager.file, manager.render(service), 0o600);
  await manager.start().catch(async (error) => {
    if (isNew) await rm(manager.file);
    throw new Error(`${messageOf(error)} Run this in a login session of your own account, without sudo or su.`);
  });
  console.log(`Installed ${manager.file}, and started it.\nIts log: ${manager.logs}\n${manager.advice}`);
  if (config.web) console.log('The link to the dashboard is in the log.');
  const keys = Object.keys(process.env).filter((name) => HARNESS_KEY.test(name));
  if (keys.length > 0) {
    console.log(
      `It does not get ${keys.join(', ')} from this shell. Put what an agent needs in ${dotenv}, and name it under that harness's \`env\`.`,
    );
  }
  return 0;
}

export async function uninstall(): Promise<number> {
  const manager = detectServiceManager();
  if (!existsSync(manager.file)) {
    console.log('The service is not installed.');
    return 0;
  }
  await manager.stop();
  await rm(manager.file);
  console.log(`Stopped the service and removed ${manager.file}. The config and the data are kept.`);
  return 0;
}

export async function status(options: ConfigOption): Promise<number> {
  const manager = detectServiceManager();
  const installing = `\`${commandLine('service install', options)}\``;
  if (!existsSync(manager.file)) {
    console.log(`The service is not installed. ${installing} installs it.`);
    return 1;
  }
  const { isRunning, pid, lastExit = '0' } = await manager.state();
  const why = { 0: '', 2: ': its config is wrong' }[lastExit] ?? `: it exited with ${lastExit}`;
  const remedy = `\`${commandLine('doctor', options)}\` looks for faults, and ${installing} starts it again.`;
  console.log(
    isRunning ? `The service is running, as process ${pid}.` : `The service is not running${why}.\n${remedy}`,
  );
  console.log(`Its file: ${manager.file}\nIts log: ${manager.logs}`);
  return isRunning ? 0 : 1;
}

function detectServiceManager(): ServiceManager {
  if (findProgram('launchctl')) return launchd(process.env);
  if (findProgram('systemctl')) return systemd(process.env);
  throw new Error('Found neither systemctl nor launchctl on PATH. Have your own supervisor run `threadlane start`.');
}
