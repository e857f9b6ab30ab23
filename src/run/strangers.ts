import type { Checkpoint } from '../model/task.ts';
import { sandboxOf, type WorkspaceSettings } from '../settings/config.ts';
import type { TaskRun } from './task-run.ts';

/** `setup` and `verify` run whatever the files tell them to, so on a stranger's files they need the sandbox. */
export function mayRunCommands({ config, task }: TaskRun, checkpoint = task.origin?.checkpoint): boolean {
  return !checkpoint?.isStrangers || sandboxOf(config, task.workspace.name) !== undefined;
}

/** The settings to set a lane up with. Where no command may run, the private files that commands need stay out too. */
export async function settingsFor(
  run: TaskRun,
  checkpoint: Checkpoint,
  settings: WorkspaceSettings,
): Promise<WorkspaceSettings> {
  if (mayRunCommands(run, checkpoint)) return settings;
  if (settings.setup || run.task.brief.verify) await run.note([{ code: 'strangers_unconfined' }]);
  return { ...settings, setup: undefined, copy: [] };
}
