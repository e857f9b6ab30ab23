import { dirname, join } from 'node:path';
import { loadHarnesses } from '../../app/harnesses.ts';
import { processLauncher } from '../../app/processes.ts';
import { REGISTRY } from '../../app/registry.ts';
import { findProgram } from '../../process/paths.ts';
import { HarnessRegistry } from '../../run/harness-registry.ts';
import { byName, type Config, type HarnessSettings } from '../../settings/config.ts';
import { homeOf } from '../../settings/files.ts';
import { checkCaveats, checkHarnessVariables } from './environment.ts';
import { type Finding, fault, ok } from './finding.ts';

/** Folders under the home folder in which installers put programs, and which a service's PATH often lacks. */
const INSTALL_FOLDERS = ['.local/bin', '.npm-global/bin', '.bun/bin', '.volta/bin'].concat(
  REGISTRY.harnesses.flatMap(({ program }) => program?.installFolder ?? []),
);

/** The installed harnesses' versions, by name and in the config's order. */
export async function installedHarnesses(config: Config): Promise<Map<string, string>> {
  const harnesses = new HarnessRegistry(
    await loadHarnesses(config),
    processLauncher(() => config, process.env),
  );
  const names = [...(await harnesses.installed())];
  return new Map(await Promise.all(names.map(async (name) => [name, (await harnesses.version(name)) ?? ''] as const)));
}

/** A harness that is not installed is a fault only if it has an entry in the config or is the default. */
export async function checkHarnesses(config: Config): Promise<Finding[]> {
  const installed = await installedHarnesses(config);
  const preferred = byName(config.harnesses, config.defaults.harness);
  const checks = config.harnesses.map(async (harness) => {
    const version = installed.get(harness.name);
    if (version === undefined) return notFound(harness, harness === preferred || harness.isListed === true);
    return [
      ok(`harness ${harness.name}`, version || 'installed'),
      ...checkHarnessVariables(config, harness),
      ...(await checkCaveats(config, harness)),
    ];
  });
  const findings = (await Promise.all(checks)).flat();
  if (installed.size > 0) return findings;
  const remedy = 'Install one, such as with `npm install -g @anthropic-ai/claude-code`, and log in to it.';
  return [...findings, fault('harnesses', 'none is installed', remedy)];
}

function notFound({ name, command: [program = ''], install }: HarnessSettings, isNeeded: boolean): Finding {
  const check = `harness ${name}`;
  const folders = INSTALL_FOLDERS.map((folder) => join(homeOf(process.env), folder));
  const offPath = findProgram(program, folders);
  if (offPath) {
    const remedy = `Add ${dirname(offPath)} to PATH, or set harnesses.${name}.command to it.`;
    return { check, state: isNeeded ? 'fault' : 'warning', detail: `${offPath} is not on PATH`, remedy };
  }
  if (!isNeeded) return { check, state: 'note', detail: 'not installed' };
  const detail = program.includes('/') ? `${program} cannot be run` : `${program} is not on PATH`;
  const remedy = `${install ? `Run \`${install}\`` : 'Install it'}, or set harnesses.${name}.command to where it is.`;
  return fault(check, detail, remedy);
}
