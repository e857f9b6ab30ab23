import { z } from 'zod';
import { Checkpoint } from './origin.ts';
import { awaitsChecks, isLive, Task } from './task.ts';
import { Thread } from './thread.ts';

/** A harness that was asked for and got no row. */
export const Skipped = z.object({ harness: z.string(), why: z.enum(['unknown', 'not_installed']) });
export type Skipped = z.infer<typeof Skipped>;

const Admitted = z.object({
  /** Made from the id of the message or the click, so that a second delivery of it is recognised. */
  key: z.string(),
  /** Who asked, and whether they were an admin then. Their rights are checked again when each task starts. */
  actor: z.object({ person: z.string(), admin: z.boolean() }).optional(),
  skipped: z.array(Skipped),
  /** Taken when the first of the request's tasks needs one, and shared by the others. */
  checkpoint: Checkpoint.optional(),
});
export type Admitted = z.infer<typeof Admitted>;

/** A thread's tasks until all have settled. It is stored as one record, and shown as one board. */
export const Turn = z.object({
  id: z.string(),
  thread: Thread,
  /** Goes up with every change. */
  revision: z.number(),
  startedAt: z.number(),
  requests: z.array(Admitted),
  /** In the order asked for. */
  tasks: z.array(Task),
});
export type Turn = z.infer<typeof Turn>;

export function isOpen(turn: Turn): boolean {
  return turn.tasks.some(isLive);
}

/** When the turn's last task settled, if all have. */
export function endOf(turn: Turn): number | undefined {
  return isOpen(turn) ? undefined : Math.max(...turn.tasks.map(({ endedAt = 0 }) => endedAt));
}

/** Whether a task, a quarantine, an integration or a pull request's checks of the turn are still under way. */
export function isBusy(turn: Turn): boolean {
  return turn.tasks.some((task) => task.phase !== 'done' || task.artifact?.intent || awaitsChecks(task));
}

export function tasksOf(turns: readonly Turn[]): Task[] {
  return turns.flatMap((turn) => turn.tasks);
}
