import type { Requester } from '../../delegation/admission/admission.ts';
import { hasConflict } from '../../model/artifact.ts';
import { Refusal } from '../../model/request.ts';
import { canRetry, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import type { Command } from '../grammar/command.ts';
import type { Context, Response } from './context.ts';
import { oneTarget } from './target.ts';

/** Commands that give a task's harness another go. */

export async function retry(context: Context, { target }: Command): Promise<Response> {
  const none = say`No task in this thread has failed.`;
  const { id } = await oneTarget(context, target, { verb: 'retry', among: lastFailures, none });
  const accepted = await context.manager.admission.retry(await beside(id, context), id);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`${code(id)} has been retried already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}

export async function resolve(context: Context, { target }: Command): Promise<Response> {
  const task = await oneTarget(context, target, {
    verb: 'resolve',
    among: (tasks) => tasks.filter(({ artifact }) => artifact && hasConflict(artifact)),
    none: say`Nothing in this thread has met a conflict.`,
  });
  const accepted = await context.manager.admission.resolve(await beside(task.id, context), task);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`That conflict has been given to ${code(accepted.tasks[0]?.id ?? '')} already.`) };
}

/** From the terminal an id may name another thread's task, and what follows from it belongs there. */
async function beside(id: string, { ledger, manager, key, actor, thread: here }: Context): Promise<Requester> {
  const thread = (await ledger.findTask(id))?.turn.thread ?? here;
  if (manager.platforms.has(thread.platform)) return { key, actor, thread };
  throw new Refusal(
    'unavailable',
    say`${code(id)} belongs to a ${thread.platform} thread. Start the bot, then retry it.`,
  );
}

/** The newest failure, and those that were live together with it. */
function lastFailures(tasks: Task[]): Task[] {
  const failures = tasks.filter(canRetry);
  return failures.filter(({ endedAt = 0 }) => endedAt >= (failures.at(-1)?.queuedAt ?? 0));
}
