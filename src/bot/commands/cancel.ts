import { mayActOn, Refusal } from '../../model/request.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { remark } from '../../model/view.ts';
import type { Context, Response } from './context.ts';
import { notYours, targets, type Want } from './target.ts';

const LIVE: Want = {
  verb: 'cancel',
  among: (tasks) => tasks.filter(isLive),
  none: say`Nothing is running or queued in this thread.`,
};

/** An admin who has tasks of their own here means those, unless they say `all`. */
export async function cancel(context: Context, target: string | undefined): Promise<Response> {
  const tasks = await targets(context, target === 'all' ? undefined : target, LIVE);
  const own = tasks.filter(({ person }) => person === context.actor.person);
  return stop(context, target !== 'all' && own.length > 0 ? own : tasks);
}

export async function cancelTurn(context: Context, id = ''): Promise<Response> {
  const turn = context.ledger.liveTurn(id);
  const live = turn && scopeOf(turn.thread) === scopeOf(context.thread) ? turn.tasks.filter(isLive) : [];
  if (!live[0]) throw new Refusal('wrong_state', say`Those tasks have all ended already.`);
  const allowed = live.filter((task) => mayActOn(context.actor, task));
  if (allowed.length === 0) throw notYours(live[0], context);
  const response = await stop(context, allowed);
  const others = live.filter((task) => !allowed.includes(task)).map((task) => task.id);
  if (others.length === 0) return response;
  return { reply: remark(say`Your tasks are being stopped. Those of other people go on: ${listed(others)}.`) };
}

async function stop({ manager, actor, via }: Context, tasks: readonly Task[]): Promise<Response> {
  const ids = tasks.map(({ id }) => id);
  const stopped = (await manager.cancel(ids, actor.person)).map(({ id }) => id);
  if (stopped.length === 0) throw new Refusal('wrong_state', say`${code(ids.join(', '))} had ended already.`);
  return via === 'text' ? { reply: remark(say`Stopping ${listed(stopped)}.`) } : {};
}
