import { mayActOn, Refusal } from '../../model/request.ts';
import { isLive, TASK_ID, type Task } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen } from '../../model/turn.ts';
import { textView } from '../../model/view.ts';
import type { Arguments, Context, Response } from './context.ts';
import { notYours, type TargetQuery, targets } from './target.ts';

/** An admin's `cancel` stops only their own tasks if they have any in the thread, unless they say `all`. */
export async function cancel(context: Context, { target }: Arguments): Promise<Response> {
  // A `cancel` that arrives late must not stop tasks that were requested after it was sent.
  const sentAt = context.message?.at ?? Number.POSITIVE_INFINITY;
  const query: TargetQuery = {
    verb: 'cancel',
    select: (all) => all.filter((task) => isLive(task) && (task.brief.source?.at ?? 0) <= sentAt),
    none: say`Nothing is running or queued in this thread.`,
  };
  const thread = TASK_ID.test(target ?? '') ? context.thread : threadToCancel(context);
  const tasks = await targets({ ...context, thread }, target === 'all' ? undefined : target, query);
  const own = tasks.filter(({ person }) => person === context.actor.person);
  return stop(context, target !== 'all' && own.length > 0 ? own : tasks);
}

export async function cancelTurn(context: Context, { target: id = '' }: Arguments): Promise<Response> {
  const turn = context.ledger.liveTurn(id);
  const live = turn && scopeOf(turn.thread) === scopeOf(context.thread) ? turn.tasks.filter(isLive) : [];
  if (!live[0]) throw new Refusal('wrong_state', say`Those tasks have all ended already.`);
  const allowed = live.filter((task) => mayActOn(context.actor, task));
  if (allowed.length === 0) throw await notYours(live[0], context);
  const response = await stop(context, allowed);
  const others = live.filter((task) => !allowed.includes(task)).map((task) => task.id);
  if (others.length === 0) return response;
  return { reply: textView(say`Your tasks are being stopped. Those of other people go on: ${listed(others)}.`) };
}

/** In a direct chat each new message begins a thread, so a `cancel` outside any thread means the one that is live. */
function threadToCancel({ ledger, thread, message }: Context): Thread {
  const open = ledger.live().filter(isOpen);
  if (!message?.direct || open.some((turn) => scopeOf(turn.thread) === scopeOf(thread))) return thread;
  return soleInChannel(open, thread)?.thread ?? thread;
}

/** The one live thread in this channel, if any. With several, a `cancel` is refused as ambiguous. */
export function soleInChannel<T extends { thread: Thread }>(
  live: readonly T[],
  { platform, channel }: Thread,
): T | undefined {
  const here = live.filter(({ thread }) => thread.platform === platform && thread.channel === channel);
  if (here.length < 2) return here[0];
  throw new Refusal(
    'ambiguous',
    say`Tasks are live in ${here.length} threads. Say ${code('cancel')} in the one that you mean.`,
  );
}

async function stop({ manager, actor, via }: Context, tasks: readonly Task[]): Promise<Response> {
  const ids = tasks.map(({ id }) => id);
  const stopped = (await manager.cancel(ids, actor.person)).map(({ id }) => id);
  if (stopped.length === 0) throw new Refusal('wrong_state', say`${code(ids.join(', '))} had ended already.`);
  return via === 'text' ? { reply: textView(say`Stopping ${listed(stopped)}.`) } : {};
}
