import { z } from 'zod';
import { Checkpoint, isLive, Task } from './task.ts';
import { Thread } from './thread.ts';

/** A harness that was asked for and got no row. */
export const Skipped = z.object({ harness: z.string(), why: z.enum(['unknown', 'not_installed']) });
export type Skipped = z.infer<typeof Skipped>;

const Admitted = z.object({
  /** Made from the message or the click, so that a replay finds it. */
  key: z.string(),
  skipped: z.array(Skipped),
  /** Taken when the first of its rows needs one, and shared by the others. */
  checkpoint: Checkpoint.optional(),
});
export type Admitted = z.infer<typeof Admitted>;

/** The unit of storage: the store has no transactions, and one write must admit all the rows of a request. */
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

/** When its last task settled, if all have. */
export function endOf(turn: Turn): number | undefined {
  return isOpen(turn) ? undefined : Math.max(...turn.tasks.map(({ endedAt = 0 }) => endedAt));
}

/** Whether a restart would have to do anything about it, apart from showing it. */
export function isBusy(turn: Turn): boolean {
  return turn.tasks.some((task) => isLive(task) || task.quarantined || task.artifact?.intent);
}

export function withTask(turn: Turn, task: Task): Turn {
  return { ...turn, tasks: turn.tasks.map((other) => (other.id === task.id ? task : other)) };
}

export function tasksOf(turns: readonly Turn[]): Task[] {
  return turns.flatMap((turn) => turn.tasks);
}
