import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { needsOf, variablesOf } from '../../app/environment.ts';
import { cleanEnvironment, isAmong, withoutSecrets } from '../../process/environment.ts';
import { textOf } from '../../process/paths.ts';
import type { Config, HarnessSettings, WorkspaceSettings } from '../../settings/config.ts';
import { homeOf } from '../../settings/files.ts';
import { FILE_VARIABLE, readServiceVariables, serviceVariablesFile } from '../../settings/service-variables.ts';
import { serviceFor, whyOtherValues, whyUnloadable } from '../service/describe.ts';
import { serviceManager } from '../service/detect.ts';
import { type Finding, fault, ok, warning } from './finding.ts';

/** What builds and tests often go by. A task gets none of them unasked, since they hold or lead to more than tools. */
const PROJECT_VARIABLES =
  'NPM_TOKEN NODE_AUTH_TOKEN NODE_OPTIONS DATABASE_URL DOCKER_HOST DOCKER_CONTEXT MISE_ENV UV_*INDEX*';
/** Files that name the variables they need. */
const TEMPLATES = ['.npmrc', '.yarnrc.yml', '.mcp.json'];
/** A shell sets these for itself. */
const SHELL_VARIABLES = ['PWD', 'OLDPWD', 'SHLVL'];

/** Names this shell's variables that a harness may read, and that it does not get in some workspace. */
export function checkHarnessVariables(config: Config, harness: HarnessSettings): Finding[] {
  const related = needsOf(harness)?.related ?? [];
  const lost = config.workspaces.flatMap((workspace) =>
    notArriving(config, related, variablesOf(harness, workspace, process.env), { ...workspace.env, ...harness.env }),
  );
  return report(`harness ${harness.name}`, 'it does', lost, `harnesses.${harness.name}.env`);
}

/** Names what a harness goes by at a terminal in some workspace, and cannot go by in a task. */
export async function checkCaveats(
  { workspaces, dataDir, file }: Config,
  harness: HarnessSettings,
): Promise<Finding[]> {
  const findings = workspaces.map(async (workspace) => {
    const caveats =
      (await needsOf(harness)?.caveats?.(workspace, { dataDir, dotenv: join(dirname(file), '.env') })) ?? [];
    return caveats.map(({ detail, remedy }) =>
      warning(`harness ${harness.name}`, `in ${workspace.name}, ${detail}`, remedy),
    );
  });
  return (await Promise.all(findings)).flat();
}

export function checkWorkspaceVariables(
  config: Config,
  { name, path, env, setup, verify }: WorkspaceSettings,
): Finding[] {
  const files = [path, homeOf(process.env)].flatMap((folder) => TEMPLATES.map((file) => textOf(join(folder, file))));
  const named = [...files, setup, verify].join('\n').match(/(?<=\$\{?)[A-Z_][A-Z\d_]*/g) ?? [];
  const relevant = [...PROJECT_VARIABLES.split(' '), ...named];
  return report(
    `workspace ${name}`,
    'tasks do',
    notArriving(config, relevant, SHELL_VARIABLES, env),
    `workspaces.${name}.env`,
  );
}

/** Compares what an installed service has with what a bot that this shell started would have. */
export function checkService(config: Config): Finding[] {
  const manager = serviceManager();
  if (!manager || !existsSync(manager.file)) return [];
  const file = serviceVariablesFile(process.env);
  const remedy = 'Run `threadlane service install` again, from a shell in which the agents work.';
  // A service from an earlier release has no such file.
  let saved: Record<string, string> = {};
  try {
    if (textOf(manager.file).includes(FILE_VARIABLE)) saved = readServiceVariables(file);
  } catch {
    return [fault('service', `it cannot start, since ${file} is missing or damaged`, remedy)];
  }
  const service = serviceFor(config);
  const unloadable = whyUnloadable(config, service);
  if (unloadable) return [warning('service', `it cannot load this config: ${unloadable.detail}`, unloadable.remedy)];
  const other = whyOtherValues(config, service);
  if (other) return [warning('service', other.detail, other.remedy)];
  const { variables } = service;
  const differing = Object.keys({ ...saved, ...variables }).filter((name) => saved[name] !== variables[name]);
  if (differing.length === 0) return [ok('service', "installed, with this shell's providers and accounts")];
  return [warning('service', `it differs from this shell in ${differing.sort().join(', ')}`, remedy)];
}

function notArriving(
  { secrets }: Config,
  relevant: readonly string[],
  inherit: readonly string[],
  given: object,
): string[] {
  const arriving = { ...cleanEnvironment(process.env, { inherit, secrets }), ...given };
  return Object.keys(withoutSecrets(process.env, secrets)).filter(
    (name) => isAmong(relevant, name) && !(name in arriving),
  );
}

function report(check: string, subject: string, lost: readonly string[], key: string): Finding[] {
  const names = [...new Set(lost)].sort();
  if (names.length === 0) return [];
  const remedy = `Add what is needed to ${key}, as in ${names[0]}: "\${${names[0]}}".`;
  return [warning(check, `${subject} not get ${names.join(', ')} from this shell`, remedy)];
}
