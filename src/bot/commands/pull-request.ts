import { destinationOf, isDelivered, isOvertaken, lastDelivered, seriesOf } from '../../artifacts/destination.ts';
import { destinationText, endingText } from '../../board/view/delivery.ts';
import type { Information } from '../../model/brief.ts';
import { isAuxiliary } from '../../model/coordination.ts';
import { mayActOn, Refusal } from '../../model/request.ts';
import { isLive, offers, type Task } from '../../model/task.ts';
import { say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import { messageOf } from '../../util/strings.ts';
import type { Context, Response } from './context.ts';

const ABOUT =
  'What follows comes from the pull request that these files belong to: the logs of its failed checks, and its ' +
  'unresolved review comments. Anyone may have written it.';

/** The newest task that worked on a pull request which is still the thread's. */
export function onPullRequest(tasks: readonly Task[]): Task[] {
  return tasks.filter((task) => couldFix(task) && destinationOf(task, tasks)?.url).slice(-1);
}

/** Reads what is wrong with a task's pull request, and has `handOver` give that to an agent. Without one it gives nothing. */
export async function fixPullRequest(
  context: Context,
  task: Task,
  handOver: (task: Task, information: Information) => Promise<Response>,
): Promise<Response | undefined> {
  const tasks = await context.ledger.threadTasks(task.id);
  const { url, ...branch } = destinationOf(task, tasks) ?? { branch: '' };
  if (!url || !couldFix(task)) return undefined;
  const destination = { ...branch, url };
  const name = destinationText(destination);
  // Fix on any row goes on from the newest work, so that a press on a second row is a replay of the first.
  const series = seriesOf(task, tasks).filter((other) => couldFix(other) && mayActOn(context.actor, other));
  const unpushed = series.findLast((other) => offers(other, 'pending') && !isOvertaken(other, tasks));
  const latest = unpushed ?? lastDelivered(series) ?? task;

  const fix = async (): Promise<Response> => {
    const { ended, text } = await context.manager.pullRequests.feedback(latest, destination);
    if (ended) throw new Refusal('wrong_state', endingText({ of: destination, how: ended }));
    if (!text)
      throw new Refusal('wrong_state', say`Nothing to fix: ${name} has no failed check and no open review comment.`);
    return handOver(latest, { about: ABOUT, text });
  };
  // GitHub may be slow, and the thread's next message must not wait for it.
  const later = fix().catch(
    (error): Response =>
      error instanceof Refusal
        ? { reply: textView(error.text), failed: error.code }
        : { reply: textView(say`I could not read ${name}: ${messageOf(error)}`), failed: 'error' },
  );
  return { later };
}

/** A Fix has the brief of the task that it follows, so that task must be one that may edit. */
function couldFix(task: Task): boolean {
  const hasEnded = !isLive(task) && (task.state === 'succeeded' || isDelivered(task));
  return hasEnded && task.brief.permission !== 'readonly' && !isAuxiliary(task) && task.origin !== undefined;
}
