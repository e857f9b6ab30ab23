import { randomUUID } from 'node:crypto';
import { isAuxiliary } from '../../model/coordination.ts';
import type { Task } from '../../model/task.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import type { Transaction } from '../../store/transaction.ts';
import { freeTaskId } from './ids.ts';

/** A task before it has an id and a place in the queue. */
export type Draft = Pick<
  Task,
  'harness' | 'workspace' | 'brief' | 'base' | 'group' | 'person' | 'retryOf' | 'retryFor' | 'attempts' | 'parent'
>;

/** Makes queued tasks of one request's drafts. It is for the caller to put them in a turn. */
export async function queuedTasks(
  tx: Transaction,
  { thread, request }: { thread: Thread; request: string },
  drafts: readonly Draft[],
): Promise<Task[]> {
  const queuedAt = tx.stamp();
  const tasks: Task[] = [];
  for (const draft of drafts) {
    const id = await freeTaskId(tx, tasks);
    const own = { id, request, lane: laneKey(thread, draft, id), marker: randomUUID() };
    tasks.push({ ...draft, ...own, phase: 'queued', state: 'queued', queuedAt, runs: [], notes: [] });
  }
  return tasks;
}

/** A thread has one lane for each workspace and harness. A worker or a judge has a lane to itself. */
function laneKey(thread: Thread, draft: Draft, id: string): string {
  return `${scopeOf(thread)}/${draft.workspace.name}/${draft.harness}${isAuxiliary(draft) ? `/${id}` : ''}`;
}
