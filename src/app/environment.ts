import { isAbsolute, join } from 'node:path';
import type { HarnessNeeds, Surroundings } from '../ports/definitions.ts';
import { GIT_CREDENTIALS, type HostEnvironment } from '../process/environment.ts';
import type { EnvironmentSource } from '../process/launch-plan.ts';
import { textOf } from '../process/paths.ts';
import type { TreeRequest } from '../process/tree.ts';
import { byName, type Config, type HarnessSettings, type WorkspaceSettings } from '../settings/config.ts';
import { homeOf } from '../settings/files.ts';
import { REGISTRY } from './registry.ts';

/** What the processes of one request may have of the host's environment, and what the config adds to that. */
export function environmentFor(config: Config, hostEnv: HostEnvironment, request: TreeRequest): EnvironmentSource {
  const { secrets } = config;
  if (request.purpose === 'delivery') return { hostEnv, secrets, inherit: GIT_CREDENTIALS };
  const workspace = byName(config.workspaces, request.workspace);
  const harness = request.purpose === 'harness' ? byName(config.harnesses, request.harness) : undefined;
  const inherit = harness && variablesOf(harness, workspace, hostEnv);
  return { hostEnv, secrets, inherit, workspaceEnv: workspace?.env };
}

/** The host's variables that a harness gets in a workspace, besides the common ones. */
export function variablesOf(
  harness: HarnessSettings,
  workspace: WorkspaceSettings | undefined,
  hostEnv: HostEnvironment,
): readonly string[] {
  return needsOf(harness)?.variables(surroundingsOf(harness, workspace, hostEnv)) ?? [];
}

export function needsOf({ type }: HarnessSettings): HarnessNeeds | undefined {
  return REGISTRY.harnesses.find((definition) => definition.type === type)?.needs;
}

/** A workspace's settings are read in its checkout. In a lane, an agent could write itself more variables. */
function surroundingsOf(
  harness: HarnessSettings,
  workspace: WorkspaceSettings | undefined,
  hostEnv: HostEnvironment,
): Surroundings {
  const env = { HOME: homeOf(hostEnv), ...hostEnv, ...workspace?.env, ...harness.env };
  const args = [...harness.command.slice(1), ...harness.args];
  const named = args.map((arg) => arg.replace(/^--[\w-]+=/, '')).filter((arg) => /\.(jsonc?|toml)$/.test(arg));
  const files = [...(needsOf(harness)?.settingsFiles?.(env) ?? []), ...named].flatMap((file) =>
    isAbsolute(file) ? file : workspace ? join(workspace.path, file) : [],
  );
  return { env, settings: [...files.map(textOf), ...args, harness.model ?? ''].join('\n') };
}
