import { isAuxiliary } from '../../model/coordination.ts';
import type { Actor } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import type { Task } from '../../model/task.ts';
import type { Thread } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Config } from '../../settings/config.ts';
import type { Transaction } from '../../store/transaction.ts';
import { cancel, rebrief } from '../../store/transitions.ts';
import { checkPrivileges } from './brief.ts';
import type { Draft } from './draft.ts';

/** `withdrawn`: it now asks for other harnesses or another workspace, so it is cancelled, and has to be admitted anew. */
export type Amendment = 'amended' | 'withdrawn' | 'started';

/** Gives a request's tasks new words while all of them are queued. They keep their ids and their place in line. */
export async function amend(
  tx: Transaction,
  { key, thread, actor }: { key: string; thread: Thread; actor: Actor },
  { config, draftsFor }: { config: Config; draftsFor(state: ThreadState): readonly Draft[] },
): Promise<Amendment> {
  const state = await tx.thread(thread);
  const own = tasksOf(state.turns).filter(({ request }) => request === key);
  const [first] = own;
  if (!first || own.some(({ startedAt }) => startedAt !== undefined)) return 'started';

  const drafts = draftsFor(before(first, state));
  for (const draft of drafts) checkPrivileges(draft, actor, state, config);
  const isSameWork = own.map(placeOf).join() === drafts.map(placeOf).join();
  for (const [at, { id, phase }] of own.entries()) {
    const draft = drafts[at];
    if (phase === 'queued') await tx.apply(id, isSameWork && draft ? rebrief(draft) : cancel(actor.person));
  }
  return isSameWork ? 'amended' : 'withdrawn';
}

/** The thread without this task and those after it, so that the edited request builds on neither. */
function before({ queuedAt }: Task, state: ThreadState): ThreadState {
  const turns = state.turns.map((turn) => ({ ...turn, tasks: turn.tasks.filter((task) => task.queuedAt < queuedAt) }));
  return { ...state, turns: turns.filter(({ tasks }) => tasks.length > 0) };
}

function placeOf(draft: Draft): string {
  return `${draft.workspace.name}/${draft.harness}/${isAuxiliary(draft)}`;
}
