import { basename, join } from 'node:path';
import { execa } from 'execa';
import type { Repository } from '../../git/repository.ts';
import { cleanEnvironment } from '../../process/environment.ts';
import { fits, installOf, type Pin, pinsFor } from '../../process/pins.ts';
import type { WorkspaceSettings } from '../../settings/config.ts';
import { type Finding, warning } from './finding.ts';

/** The tools whose version can be asked for, and how. */
const VERSION_ARGUMENTS: Record<string, string> = {
  node: '--version',
  python: '--version',
  ruby: '--version',
  go: 'version',
};

/** Names each tool of which a task would get another version than the repository pins. */
export async function checkPins({ name, env }: WorkspaceSettings, { top, prefix }: Repository): Promise<Finding[]> {
  if ('PATH' in env) return [];
  const pins = pinsFor(join(top, prefix), top).filter((pin) => /^\d/.test(pin.version) && !installOf(pin, process.env));
  const findings = pins.map(async (pin) => {
    const found = await versionOnPath(pin, join(top, prefix));
    if (found === undefined || fits(found, pin.version)) return [];
    const detail = `${basename(pin.file)} pins ${pin.tool} ${pin.version}, and tasks get ${found || 'none'}`;
    return warning(`workspace ${name}`, detail, `Install it with mise${pin.tool === 'node' ? ', nvm or fnm' : ''}.`);
  });
  return (await Promise.all(findings)).flat();
}

/** It is asked in the workspace, where a shim follows the pin. Empty if it does not run, and `undefined` if there is no telling. */
async function versionOnPath({ tool }: Pin, cwd: string): Promise<string | undefined> {
  const argument = VERSION_ARGUMENTS[tool];
  if (!argument) return undefined;
  const env = cleanEnvironment(process.env, { secrets: [] });
  const { stdout } = await execa(tool, [argument], { cwd, env, extendEnv: false, reject: false, timeout: 15_000 });
  return /\d+(\.\d+)+/.exec(stdout ?? '')?.[0] ?? '';
}
