import { hasConflict } from '../../model/artifact.ts';
import { canContinue } from '../../model/next-steps.ts';
import { Refusal } from '../../model/request.ts';
import { canRetry, type Task } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { tasksOf } from '../../model/turn.ts';
import { textView } from '../../model/view.ts';
import { byName } from '../../settings/config.ts';
import type { Arguments, Context, Response } from './context.ts';
import { oneTarget, requesterFor } from './target.ts';

export async function retry(context: Context, { target }: Arguments): Promise<Response> {
  await refuseOtherHarness(context, target);
  const none = say`No task in this thread has failed.`;
  return goOn(context, await oneTarget(context, target, { verb: 'retry', select: lastFailures, none }));
}

/** `argument` is the harness that is to take over. Without one, the person is asked unless there is no choice. */
export async function continueWith(context: Context, { target, argument }: Arguments): Promise<Response> {
  const { settings, manager } = context;
  const task = await oneTarget(context, target, {
    verb: 'continue',
    argument,
    select: (tasks) => lastFailures(tasks.filter(canContinue)),
    none: say`No task in this thread has stopped short.`,
  });
  if (argument || !canRetry(task)) return goOn(context, task, byName(settings().harnesses, argument)?.name ?? argument);
  const names = settings().harnesses.flatMap(({ name }) => (name === task.harness ? [] : name));
  const installed = await manager.harnesses.installed(names);
  const [first, ...others] = names.filter((name) => installed.has(name));
  if (!first) throw new Refusal('unavailable', say`No other agent is installed on the host.`);
  if (others.length === 0) return goOn(context, task, first);
  throw new Refusal(
    'ambiguous',
    say`Which one should go on: ${listed([first, ...others])}? Name it, as in ${code(`continue ${task.id} ${first}`)}.`,
    [first, ...others].map((name) => ({ label: name, target: task.id, argument: name })),
  );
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

async function goOn(context: Context, { id }: Task, harness?: string): Promise<Response> {
  const accepted = await context.manager.admission.retry(await requesterFor(id, context), id, harness);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`${code(id)} has been retried already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}

/** In `retry codex` the name picks a failure of Codex's. With only another harness's, the person means `continue codex`. */
async function refuseOtherHarness({ settings, ledger, thread }: Context, target: string | undefined): Promise<void> {
  const name = byName(settings().harnesses, target)?.name;
  const failures = name ? tasksOf((await ledger.thread(thread)).turns).filter(canRetry) : [];
  const failed = failures.findLast(canContinue);
  if (!name || !failed || failures.some(({ harness }) => harness === name)) return;
  throw new Refusal(
    'no_target',
    say`No task of ${name} has failed here. To give it ${code(failed.id)}, which ${failed.harness} began, say ${code(`continue ${name}`)}.`,
    [{ label: say`Continue with ${name}`, command: 'continue', target: failed.id, argument: name }],
  );
}

/** The newest failure, and those that were live together with it. */
function lastFailures(tasks: Task[]): Task[] {
  const failures = tasks.filter(canRetry);
  return failures.filter(({ endedAt = 0 }) => endedAt >= (failures.at(-1)?.queuedAt ?? 0));
}
