import type { Task } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { Found } from '../store/reader.ts';
import type { Transaction } from '../store/transaction.ts';
import { markRetried, markSteer, rebase } from '../store/transitions.ts';
import { type Draft, queuedTasks } from './admission/draft.ts';
import { retryKey } from './admission/retry.ts';
import { type Circumstances, successorOf } from './successor.ts';

/**
 * Queues what follows from a task's end: its successor, and a follow-up for each message that it never took. That is in
 * the transaction of the end itself, so a kill can neither lose nor repeat them.
 */
export async function followOn(tx: Transaction, id: string, circumstances: Circumstances): Promise<void> {
  const found = await tx.findTask(id);
  if (!found) return;
  const { task } = found;
  const successor = successorOf(found, circumstances);
  let last = task.retriedAs ? ((await tx.findTask(task.retriedAs))?.task ?? task) : task;
  if (successor) {
    last = await queueBehind(tx, last, retryKey(id), successor);
    await tx.apply(id, markRetried(last.id));
  }
  for (const { request, brief, state } of task.steers ?? []) {
    if (state !== 'waiting') continue;
    const { harness, workspace, group, person } = task;
    const base = { task: last.id, mustSucceed: true };
    last = await queueBehind(tx, last, request, { harness, workspace, group, person, brief, base });
    await tx.apply(id, markSteer(request, 'requeued'));
  }
}

/** Has the follow-ups that wait for one task wait for another, which goes on with its work. */
export async function moveFollowUps(tx: Transaction, { turn, task }: Found, to: string): Promise<void> {
  for (const { id, phase, base } of turn.tasks) {
    if (id !== to && phase === 'queued' && base?.task === task.id) await tx.apply(id, rebase({ ...base, task: to }));
  }
}

/** Puts a new task right behind `ahead`, and so before the follow-ups that were waiting for that. */
async function queueBehind(tx: Transaction, ahead: Task, request: string, draft: Draft): Promise<Task> {
  const found = await tx.findTask(ahead.id);
  const [task] = found ? await queuedTasks(tx, { thread: found.turn.thread, request }, [draft]) : [];
  if (!found || !task) throw new Error(`task ${ahead.id} is not on record`);
  const { turn } = found;
  const tasks = turn.tasks.flatMap((other) => (other.id === ahead.id ? [other, task] : other));
  tx.extend({ ...turn, tasks, requests: withRequest(turn, request, ahead) });
  await moveFollowUps(tx, found, task.id);
  return task;
}

/** A successor runs on the rights of whoever asked for the task before it. A message has had its entry since it came. */
function withRequest({ requests }: Turn, key: string, ahead: Task): Turn['requests'] {
  if (requests.some((request) => request.key === key)) return requests;
  return requests.flatMap((request) =>
    request.key === ahead.request ? [request, { key, actor: request.actor, skipped: [] }] : request,
  );
}
