import type { Brief } from '../../model/brief.ts';
import { isAuxiliary } from '../../model/coordination.ts';
import type { Actor } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import type { Task } from '../../model/task.ts';
import type { Thread } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Config } from '../../settings/config.ts';
import type { Transaction } from '../../store/transaction.ts';
import { cancel, rebrief, rebriefSteer, withdrawSteer } from '../../store/transitions.ts';
import { checkPrivileges } from './brief.ts';
import type { Draft } from './draft.ts';

/** `withdrawn`: it now asks for other harnesses or another workspace, so it is cancelled, and has to be admitted anew. */
export type Amendment = 'amended' | 'withdrawn' | 'started';

/** What a request asks for: new tasks, and a message to each live task that it is passed on to. */
export interface Asked {
  drafts: readonly Draft[];
  steers?: { task: string; brief: Brief }[];
}

/** Gives a request's tasks and steers new words while all of them wait. They keep their ids and their place in line. */
export async function amend(
  tx: Transaction,
  { key, thread, actor }: { key: string; thread: Thread; actor: Actor },
  { config, askedIn }: { config: Config; askedIn(state: ThreadState, maySteer: boolean): Asked },
): Promise<Amendment> {
  const state = await tx.thread(thread);
  const own = tasksOf(state.turns).filter(({ request }) => request === key);
  const passed = tasksOf(state.turns).flatMap(({ id, steers = [] }) =>
    steers.flatMap(({ request, state }) => (request === key && state !== 'requeued' ? { task: id, state } : [])),
  );
  const [first] = own;
  const hasBegun =
    own.some(({ startedAt }) => startedAt !== undefined) || passed.some((one) => one.state !== 'waiting');
  if (hasBegun || (!first && passed.length === 0)) return 'started';

  const { drafts, steers = [] } = askedIn(first ? before(first, state) : state, passed.length > 0);
  for (const asked of [...drafts, ...steers]) checkPrivileges(asked, actor, state, config);
  const isSameWork = placesOf(own, passed) === placesOf(drafts, steers);
  for (const [at, { id, phase }] of own.entries()) {
    const draft = drafts[at];
    if (phase === 'queued') await tx.apply(id, isSameWork && draft ? rebrief(draft) : cancel(actor.person));
  }
  for (const [at, { task }] of passed.entries()) {
    const steer = steers[at];
    await tx.apply(task, isSameWork && steer ? rebriefSteer(key, steer.brief) : withdrawSteer(key));
  }
  return isSameWork ? 'amended' : 'withdrawn';
}

/** The thread without this task and those after it, so that the edited request builds on neither. */
function before({ queuedAt }: Task, state: ThreadState): ThreadState {
  const turns = state.turns.map((turn) => ({ ...turn, tasks: turn.tasks.filter((task) => task.queuedAt < queuedAt) }));
  return { ...state, turns: turns.filter(({ tasks }) => tasks.length > 0) };
}

function placesOf(drafts: readonly Draft[], steers: readonly { task: string }[]): string {
  const places = drafts.map((draft) => `${draft.workspace.name}/${draft.harness}/${isAuxiliary(draft)}`);
  return [...places, ...steers.map(({ task }) => task)].join();
}
