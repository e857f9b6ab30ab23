import { existsSync } from 'node:fs';
import { loadConfig } from '../../app/config.ts';
import { Interrupts } from '../../app/signals.ts';
import { SettingsError } from '../../settings/check.ts';
import type { Config } from '../../settings/config.ts';
import { configPlaces, resolvePath } from '../../settings/files.ts';
import { masked } from '../../util/mask.ts';
import { messageOf } from '../../util/strings.ts';
import { blankConfig, type ConfigOption, commandLine, findConfig } from '../config.ts';
import { stripControlCodes } from '../terminal/draw.ts';
import { checkService } from './environment.ts';
import { type Finding, fault, formatReport, ok } from './finding.ts';
import { checkHarnesses } from './harnesses.ts';
import type { LiveOptions } from './live/index.ts';
import { checkData, checkGitVersion, checkNode } from './machine.ts';
import { checkAccess, checkPlatform } from './platforms.ts';
import { checkSandbox } from './sandbox.ts';
import { checkSecrets, checkWorkspaces } from './workspaces.ts';

/** If the config is missing or wrong, the checks that need no config still run. */
export async function doctor(options: ConfigOption & LiveOptions & { json?: boolean }): Promise<number> {
  if (options.channel !== undefined && !options.live) throw new SettingsError('--channel needs --live.');
  const { config, finding } = readConfig(options);
  const settings = config ?? blankConfig();
  // Ctrl-C must not leave a trial worktree behind.
  const stop = new Interrupts().signal;
  const groups = await Promise.all([
    checkNode(process.versions.node),
    checkGitVersion(),
    finding,
    config ? checkSecrets(config) : [],
    config ? checkWorkspaces(config, stop) : [],
    checkHarnesses(settings),
    config ? checkSandbox(config) : [],
    Promise.all(settings.platforms.map(checkPlatform)),
    checkAccess(settings),
    config ? checkData(config.dataDir) : [],
    config ? checkService(config) : [],
  ]);
  if (stop.aborted) return 1;
  const live = config && options.live ? await (await import('./live/index.ts')).checkLive(config, options) : [];
  const findings = masked([...groups.flat(), ...live], settings.mask);
  const isOk = findings.every(({ state }) => state !== 'fault');
  console.log(
    options.json ? JSON.stringify({ ok: isOk, findings }, undefined, 2) : stripControlCodes(formatReport(findings)),
  );
  return isOk ? 0 : 1;
}

function readConfig(options: ConfigOption): { config?: Config; finding: Finding } {
  const file = findConfig(options);
  if (file === undefined || !existsSync(resolvePath(file, '.', process.env))) {
    const detail = `there is none at ${file ?? configPlaces(process.env).join(' or ')}`;
    return { finding: fault('config', detail, `Run \`${commandLine('init', options)}\`.`) };
  }
  try {
    const config = loadConfig(file, process.env);
    return { config, finding: ok('config', config.file) };
  } catch (error) {
    return { finding: fault('config', messageOf(error), 'Mend that, and run this again to check the rest.') };
  }
}
