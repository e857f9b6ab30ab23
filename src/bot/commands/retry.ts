import { canRetry } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { remark } from '../../model/view.ts';
import type { Context, Response } from './context.ts';
import { newest, oneTarget } from './target.ts';

export async function retry(context: Context, target: string | undefined): Promise<Response> {
  const { id } = await oneTarget(context, target, {
    verb: 'retry',
    among: (tasks) => newest(tasks.filter(canRetry)),
    none: say`No task in this thread has failed.`,
  });
  // From the terminal an id may name another thread's task, and its retry belongs beside it.
  const thread = (await context.ledger.findTask(id))?.turn.thread ?? context.thread;
  const accepted = await context.manager.admission.retry({ ...context, thread }, id);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: remark(say`${code(id)} has been retried already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}
