import type { FollowUp } from '../../delegation/admission/follow-up.ts';
import type { Information } from '../../model/brief.ts';
import { canFix, canImplement, canVerify, checkFailureOf, interruptedBy } from '../../model/next-steps.ts';
import { Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import type { Arguments, Context, Response } from './context.ts';
import { fixPullRequest, onPullRequest } from './pull-request.ts';
import { newest, oneTarget, requesterFor } from './target.ts';

export async function implement(context: Context, { target }: Arguments): Promise<Response> {
  const example = code('implement rate limiting for /login');
  const task = await oneTarget(context, target, {
    verb: 'implement',
    select: (tasks) => newest(tasks.filter(canImplement)),
    none: say`No plan or review is waiting in this thread. For a new task say what to do, as in ${example}.`,
  });
  if (canImplement(task) || task.implementedAs) return followUp(context, task, { as: 'implement' });
  throw new Refusal('wrong_state', say`${code(task.id)} is not a finished read-only task.`);
}

export async function fix(context: Context, { target }: Arguments): Promise<Response> {
  const task = await oneTarget(context, target, {
    verb: 'fix',
    select: (tasks) => (newestOfEach(tasks).some(canFix) ? newestOfEach(tasks).filter(canFix) : onPullRequest(tasks)),
    none: say`No check has failed in this thread. For a new task say what to fix.`,
  });
  const handOver = (to: Task, information: Information) => followUp(context, to, { as: 'fix', information });
  const response = await (canFix(task)
    ? handOver(task, checkFailureOf(task))
    : fixPullRequest(context, task, handOver));
  if (response) return response;
  throw new Refusal('wrong_state', say`${code(task.id)} has no failed check on changes that are still pending.`);
}

export async function verify(context: Context, { target }: Arguments): Promise<Response> {
  const task = await oneTarget(context, target, {
    verb: 'verify',
    select: (tasks) => newestOfEach(tasks).filter(canVerify),
    none: say`No pending changes in this thread have a check to run.`,
  });
  if (canVerify(task)) return followUp(context, task, { as: 'verify' });
  throw new Refusal('wrong_state', say`${code(task.id)} has no pending changes with a check to run.`);
}

export async function sendNow(context: Context, { target }: Arguments): Promise<Response> {
  const all = context.ledger.live().flatMap(({ tasks }) => tasks);
  const { id } = await oneTarget(context, target, {
    verb: 'send',
    select: (tasks) => tasks.filter((task) => interruptedBy(task, all)),
    none: say`No message in this thread is waiting for a running task.`,
  });
  const interrupted = await context.manager.sendNow(id, context.actor);
  const text = say`Interrupting ${code(interrupted.id)}. ${code(id)} goes on with its files.`;
  return context.via === 'text' ? { reply: textView(text) } : {};
}

async function followUp(context: Context, task: Task, what: FollowUp): Promise<Response> {
  const accepted = await context.manager.admission.followUp(await requesterFor(task.id, context), task, what);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`That has been asked for already, as ${code(accepted.tasks[0]?.id ?? '')}.`) };
}

/** Without git no task replaces another's changes, so only the newest that could edit stands for the files. */
function newestOfEach(tasks: readonly Task[]): Task[] {
  const last = tasks.findLast(({ brief }) => brief.permission !== 'readonly');
  return tasks.filter((task) => task.workspace.git || task === last);
}
