import { updateRelated } from '../artifacts/related.ts';
import { supersedeOnArrival } from '../artifacts/supersede.ts';
import type { TaskFailure } from '../model/failure.ts';
import { scopeOf } from '../model/thread.ts';
import type { Log } from '../ports/log.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { followOn } from './follow-on.ts';
import type { Circumstances } from './successor.ts';

/** Ends a task. In the same transaction its artifact supersedes those that it replaces, or is superseded itself. */
export async function settleTask(
  tx: Transaction,
  id: string,
  failure: TaskFailure | undefined,
  { log, ...circumstances }: Circumstances & { log: Log },
  transition: typeof transitions.settle = transitions.settle,
): Promise<void> {
  const task = await tx.apply(id, transition(failure));
  const thread = (await tx.findTask(id))?.turn.thread;
  tx.afterCommit(() =>
    log.info(
      { task: id, thread: thread && scopeOf(thread), state: task.state, failure: failure?.code },
      'task settled',
    ),
  );
  await followOn(tx, id, circumstances).catch((error) =>
    log.error({ task: id, error: messageOf(error) }, 'could not queue what follows a task'),
  );
  if (!task.artifact && !task.origin?.ancestors.length) return;
  await supersedeOnArrival(tx, task)
    .then(() => updateRelated(tx, id))
    .catch((error) =>
      log.error({ task: id, error: messageOf(error) }, 'could not supersede earlier artifacts, which stay pending'),
    );
}
