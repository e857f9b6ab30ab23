import { dirname, join } from 'node:path';
import { loadHarnesses } from '../../app/adapters.ts';
import { processLauncher } from '../../app/processes.ts';
import { HarnessRegistry } from '../../run/harness-registry.ts';
import { byName, type Config, type HarnessSettings } from '../../settings/config.ts';
import { homeOf } from '../../settings/files.ts';
import { type Finding, fault, ok } from './finding.ts';
import { findProgram } from './programs.ts';

/** Under the home folder: where installers put programs, and a service's PATH does not look. */
const HIDING_PLACES = ['.local/bin', '.npm-global/bin', '.bun/bin', '.volta/bin', '.opencode/bin', '.claude/local'];

/** The installed harnesses' versions, by name and in the config's order. */
export async function installedHarnesses(config: Config): Promise<Map<string, string>> {
  const roster = new HarnessRegistry(
    await loadHarnesses(config),
    processLauncher(() => config, process.env),
  );
  const names = [...(await roster.installed())];
  return new Map(await Promise.all(names.map(async (name) => [name, (await roster.version(name)) ?? ''] as const)));
}

/** `listed` are those with an entry. Any other may be absent, unless it is the default. */
export async function checkHarnesses(config: Config, listed: readonly string[]): Promise<Finding[]> {
  const installed = await installedHarnesses(config);
  const preferred = byName(config.harnesses, config.defaults.harness);
  const findings = config.harnesses.map((harness): Finding => {
    const check = `harness ${harness.name}`;
    const version = installed.get(harness.name);
    if (version !== undefined) return ok(check, version || 'installed');
    return missing(check, harness, harness === preferred || listed.includes(harness.name));
  });
  if (installed.size > 0) return findings;
  const remedy = 'Install one, such as with `npm install -g @anthropic-ai/claude-code`, and log in to it.';
  return [...findings, fault('harnesses', 'none is installed', remedy)];
}

function missing(
  check: string,
  { name, command: [program = ''], install }: HarnessSettings,
  isNeeded: boolean,
): Finding {
  const hidden = findProgram(
    program,
    HIDING_PLACES.map((place) => join(homeOf(process.env), place)),
  );
  if (hidden) {
    const remedy = `Add ${dirname(hidden)} to PATH, or set harnesses.${name}.command to it.`;
    return { check, state: isNeeded ? 'fault' : 'warning', detail: `${hidden} is not on PATH`, remedy };
  }
  if (!isNeeded) return { check, state: 'note', detail: 'not installed' };
  const detail = program.includes('/') ? `${program} cannot be run` : `${program} is not on PATH`;
  return fault(
    check,
    detail,
    `${install ? `Run \`${install}\`` : 'Install it'}, or set harnesses.${name}.command to where it is.`,
  );
}
