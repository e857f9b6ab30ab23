import { existsSync } from 'node:fs';
import { parseYaml } from '../../settings/check.ts';
import { type Config, loadConfig } from '../../settings/config.ts';
import { configPlaces, readText, resolvePath } from '../../settings/files.ts';
import { masked } from '../../util/mask.ts';
import { messageOf } from '../../util/strings.ts';
import { blankConfig, type ConfigOption, commandLine, findConfig } from '../config.ts';
import { harmless } from '../terminal/draw.ts';
import { type Finding, fault, ok, reportOf } from './finding.ts';
import { checkHarnesses } from './harnesses.ts';
import { checkData, checkGitVersion, checkNode } from './machine.ts';
import { checkAccess, checkPlatforms } from './platforms.ts';
import { checkSecrets, checkWorkspaces } from './workspaces.ts';

/** Without a config that loads, it still checks what needs none. */
export async function doctor(options: ConfigOption & { json?: boolean }): Promise<number> {
  const { config, finding } = readConfig(options);
  const settings = config ?? blankConfig();
  const groups = await Promise.all([
    checkNode(process.versions.node),
    checkGitVersion(),
    finding,
    config ? checkSecrets(config) : [],
    config ? checkWorkspaces(config) : [],
    checkHarnesses(settings, config ? listedHarnesses(config.file) : []),
    checkPlatforms(settings),
    checkAccess(settings),
    config ? checkData(config.dataDir) : [],
  ]);
  const findings = masked(groups.flat(), settings.mask);
  const isWell = findings.every(({ state }) => state !== 'fault');
  console.log(options.json ? JSON.stringify({ ok: isWell, findings }, undefined, 2) : harmless(reportOf(findings)));
  return isWell ? 0 : 1;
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

/** A loaded config no longer tells an entry from a built-in harness that is only implied. */
function listedHarnesses(file: string): string[] {
  const yaml = parseYaml(file, readText(file));
  const entries: unknown = yaml instanceof Map && yaml.get('harnesses');
  return entries instanceof Map ? [...entries.keys()].map(String) : [];
}
