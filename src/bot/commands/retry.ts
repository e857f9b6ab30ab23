import type { Requester } from '../../delegation/admission/admission.ts';
import { hasConflict } from '../../model/artifact.ts';
import { Refusal } from '../../model/request.ts';
import { canRetry, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import type { Arguments, Context, Response } from './context.ts';
import { oneTarget } from './target.ts';

export async function retry(context: Context, { target }: Arguments): Promise<Response> {
  const none = say`No task in this thread has failed.`;
  const { id } = await oneTarget(context, target, { verb: 'retry', select: lastFailures, none });
  const accepted = await context.manager.admission.retry(await requesterFor(id, context), id);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`${code(id)} has been retried already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}

export async function resolve(context: Context, { target }: Arguments): Promise<Response> {
  const task = await oneTarget(context, target, {
    verb: 'resolve',
    select: (tasks) => tasks.filter(({ artifact }) => artifact && hasConflict(artifact)),
    none: say`Nothing in this thread has met a conflict.`,
  });
  const accepted = await context.manager.admission.resolve(await requesterFor(task.id, context), task);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`That conflict has been given to ${code(accepted.tasks[0]?.id ?? '')} already.`) };
}

/** An id typed in the terminal may name another thread's task. The new task then belongs in that thread. */
async function requesterFor(id: string, { ledger, manager, key, actor, thread: here }: Context): Promise<Requester> {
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
