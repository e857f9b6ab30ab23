import type { Task } from '../model/task.ts';
import type { HostEnvironment } from '../process/environment.ts';
import type { Purpose } from '../process/tree.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { type Config, sandboxOf, workspaceOf } from '../settings/config.ts';

/** A task keeps the rules that it started with, so that a change of the config cannot let it out halfway. */
export function sandboxFor(
  { id, workspace }: Pick<Task, 'id' | 'workspace'>,
  config: Config,
  hostEnv: HostEnvironment,
): Sandbox | undefined {
  const name = (workspaceOf(config, workspace) ?? workspace).name;
  const settings = sandboxOf(config, workspace);
  return settings && new Sandbox({ config, settings, hostEnv, workspace: name, task: id });
}

/** What a step may do with the lane, or nothing if `danger` frees it. `setup` and `verify` are never freed. */
export function laneAccess(purpose: Purpose, { brief }: Task): 'read' | 'write' | undefined {
  if (purpose !== 'harness' || brief.permission === 'edit') return 'write';
  return brief.permission === 'readonly' ? 'read' : undefined;
}

/** What a confined agent is told, so that it does not spend its turns on what cannot work. */
export const SANDBOX_RULES =
  'Your commands run in a sandbox. Keep temporary files in $TMPDIR. Git can read but not write, so do not stage or ' +
  'commit. Package registries can be reached, and most other hosts cannot. If something is blocked, do not look for a ' +
  'way around it: go on without it, and say what you needed.';
