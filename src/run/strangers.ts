import { sandboxOf } from '../settings/config.ts';
import type { TaskRun } from './task-run.ts';

/** `setup` and `verify` run whatever the files tell them to, so on a stranger's files they need the sandbox. */
export function mayRunCommands({ config, task }: TaskRun, checkpoint = task.origin?.checkpoint): boolean {
  return !checkpoint?.isStrangers || sandboxOf(config, task.workspace.name) !== undefined;
}
