import { Refusal } from '../../model/request.ts';
import { canRetry, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { remark } from '../../model/view.ts';
import type { Command } from '../grammar/command.ts';
import type { Context, Response } from './context.ts';
import { oneTarget } from './target.ts';

export async function retry(context: Context, { target }: Command): Promise<Response> {
  const { id } = await oneTarget(context, target, {
    verb: 'retry',
    among: lastFailures,
    none: say`No task in this thread has failed.`,
  });
  // From the terminal an id may name another thread's task, and its retry belongs beside it.
  const thread = (await context.ledger.findTask(id))?.turn.thread ?? context.thread;
  if (!context.manager.platforms.has(thread.platform)) {
    throw new Refusal(
      'unavailable',
      say`${code(id)} belongs to a ${thread.platform} thread. Start the bot, then retry it.`,
    );
  }
  const accepted = await context.manager.admission.retry({ ...context, thread }, id);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: remark(say`${code(id)} has been retried already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}

/** The newest failure, and those that were live together with it. */
function lastFailures(tasks: Task[]): Task[] {
  const failures = tasks.filter(canRetry);
  return failures.filter(({ endedAt = 0 }) => endedAt >= (failures.at(-1)?.queuedAt ?? 0));
}
