import { mayActOn, Refusal } from '../../model/request.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen } from '../../model/turn.ts';
import { textView } from '../../model/view.ts';
import type { Command } from '../grammar/command.ts';
import type { Context, Response } from './context.ts';
import { notYours, targets, type Want } from './target.ts';

/** An admin who has tasks of their own here means those, unless they say `all`. */
export async function cancel(context: Context, { target }: Command): Promise<Response> {
  // One that arrives late was not meant for what has been asked since.
  const sentAt = context.message?.at ?? Number.POSITIVE_INFINITY;
  const want: Want = {
    verb: 'cancel',
    among: (all) => all.filter((task) => isLive(task) && (task.brief.source?.at ?? 0) <= sentAt),
    none: say`Nothing is running or queued in this thread.`,
  };
  const tasks = await targets(
    { ...context, thread: threadMeant(context) },
    target === 'all' ? undefined : target,
    want,
  );
  const own = tasks.filter(({ person }) => person === context.actor.person);
  return stop(context, target !== 'all' && own.length > 0 ? own : tasks);
}

export async function cancelTurn(context: Context, { target: id = '' }: Command): Promise<Response> {
  const turn = context.ledger.liveTurn(id);
  const live = turn && scopeOf(turn.thread) === scopeOf(context.thread) ? turn.tasks.filter(isLive) : [];
  if (!live[0]) throw new Refusal('wrong_state', say`Those tasks have all ended already.`);
  const allowed = live.filter((task) => mayActOn(context.actor, task));
  if (allowed.length === 0) throw notYours(live[0], context);
  const response = await stop(context, allowed);
  const others = live.filter((task) => !allowed.includes(task)).map((task) => task.id);
  if (others.length === 0) return response;
  return { reply: textView(say`Your tasks are being stopped. Those of other people go on: ${listed(others)}.`) };
}

/** In a direct message each new message begins a thread, so a `cancel` on its own means the one that is live. */
function threadMeant({ ledger, thread, message }: Context): Thread {
  const open = ledger
    .live()
    .filter(isOpen)
    .map((turn) => turn.thread);
  const near = open.filter(({ platform, channel }) => platform === thread.platform && channel === thread.channel);
  if (!message?.direct || near.some(({ id }) => id === thread.id)) return thread;
  if (near.length > 1)
    throw new Refusal(
      'ambiguous',
      say`Tasks are live in ${near.length} threads. Say ${code('cancel')} in the one that you mean.`,
    );
  return near[0] ?? thread;
}

async function stop({ manager, actor, via }: Context, tasks: readonly Task[]): Promise<Response> {
  const ids = tasks.map(({ id }) => id);
  const stopped = (await manager.cancel(ids, actor.person)).map(({ id }) => id);
  if (stopped.length === 0) throw new Refusal('wrong_state', say`${code(ids.join(', '))} had ended already.`);
  return via === 'text' ? { reply: textView(say`Stopping ${listed(stopped)}.`) } : {};
}
