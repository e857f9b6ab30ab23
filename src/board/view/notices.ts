import { askId } from '../../model/ask.ts';
import { withoutHandedOn } from '../../model/next-steps.ts';
import { isLive, leavesConflict, openAsk, type Task } from '../../model/task.ts';
import { bold, code, joined, mention, say, type Text } from '../../model/text.ts';
import { endOf, type Turn } from '../../model/turn.ts';
import { lines, type View } from '../../model/view.ts';
import { stopwatch } from '../../util/format.ts';
import { askView } from './asks.ts';
import { artifactText, markOf, stateCounts } from './figures.ts';
import { summaryOf, taskSummary } from './summary.ts';
import { failureText, isSkipped, verifyText } from './wording.ts';

/** A short reply beside the board, since an edit notifies nobody. It derives from the turn alone, and is posted once. */
export interface Notice {
  key: string;
  view: View;
}

/** One notice for each ask. Unlike other notices, it is edited when the ask closes. */
export function askNotices({ tasks }: Turn, approvalTimeout: number): (Notice & { closed: boolean })[] {
  return tasks.flatMap((task) =>
    (task.asks ?? []).map((ask, index) => ({
      key: `ask:${askId(task, index)}`,
      view: askView(task, ask, askId(task, index), approvalTimeout),
      closed: ask !== openAsk(task),
    })),
  );
}

/** Failures that would otherwise go unnoticed until the other rows end. */
export function failureNotices({ tasks }: Turn): Notice[] {
  const outlasts = (other: Task, { endedAt = 0 }: Task): boolean =>
    other.queuedAt < endedAt &&
    (other.endedAt ?? Number.POSITIVE_INFINITY) > endedAt &&
    // A follow-up ends because the task ahead failed, so it does not count as outlasting that task.
    other.failure?.code !== 'ahead_failed';
  return withoutHandedOn(tasks)
    .filter((task) => !isLive(task) && task.state !== 'succeeded' && task.state !== 'cancelled')
    .filter((task) => tasks.some((other) => outlasts(other, task) && other.base?.task !== task.id))
    .map((task) => ({
      key: `failure:${task.id}`,
      view: callView([task.person], outcomeText(task), taskSummary(task)),
    }));
}

export function closingNotice(turn: Turn, notifyAfter: number): Notice | undefined {
  const { id, startedAt } = turn;
  const tasks = withoutHandedOn(turn.tasks);
  const endedAt = endOf(turn);
  // Whoever cancelled all of their own tasks knows how they ended.
  const people = new Set(tasks.filter((task) => task.cancelledBy !== task.person).map(({ person }) => person));
  if (endedAt === undefined || endedAt - startedAt <= notifyAfter || people.size === 0) return undefined;
  const [only] = tasks;
  const time = stopwatch(endedAt - startedAt);
  const outcome = only && tasks.length === 1 ? outcomeText(only) : say`Finished in ${time}: ${stateCounts(tasks)}`;
  return { key: `closing:${id}`, view: callView([...people], outcome, summaryOf(turn)) };
}

/** The line is read under its board, but the summary is read in a notification, and so has to name the request. */
function callView(people: readonly string[], line: Text, summary: Text): View {
  const called = (text: Text): Text => joined([...people.map(mention), text], ' ');
  return { summary: called(summary), parts: lines([called(line)]) };
}

function outcomeText(task: Task): Text {
  const { harness, id, artifact, verification } = task;
  if (task.state !== 'succeeded') return say`✗ ${bold(harness)} ${code(id)} ${failureText(task)}`;
  return joined([
    say`${markOf(task)} ${bold(harness)} ${code(id)} has finished`,
    artifact && artifactText(artifact, task),
    leavesConflict(task) && say`conflict not resolved`,
    verification && !isSkipped(verification) && verifyText(verification),
  ]);
}
