import type { Delivery } from '../model/artifact.ts';
import { Destination, nameOf } from '../model/destination.ts';
import { offers, type Task } from '../model/task.ts';

// Which branch a thread owns. `tasks` are always those of one thread, oldest first.

/** The branch that a task's changes would be added to. Without one, a delivery makes a new branch. */
export function destinationOf(task: Task, tasks: readonly Task[]): Destination | undefined {
  return destinationIn(seriesOf(task, tasks));
}

/** The branch that these tasks last delivered to or else started from, unless it has ended since. */
export function destinationIn(series: readonly Task[]): Destination | undefined {
  const last = lastDelivered(series)?.artifact;
  const found = last?.delivery
    ? deliveredTo(last.delivery)
    : series.findLast(({ origin }) => origin?.checkpoint.destination)?.origin?.checkpoint.destination;
  const hasEnded = ({ ending }: Task) =>
    ending && found && nameOf(ending.of) === nameOf(found) && ending.at > (last?.since ?? 0);
  return series.some(hasEnded) ? undefined : found;
}

/** The tasks that share a branch with this one. `--fresh` and `--branch` each begin a new series. */
export function seriesOf({ workspace, origin }: Task, tasks: readonly Task[]): Task[] {
  return inSeries(origin?.checkpoint.series, workspace, tasks);
}

export function inSeries(series: string | undefined, workspace: Task['workspace'], tasks: readonly Task[]): Task[] {
  return tasks.filter(
    (task) => task.origin && task.origin.checkpoint.series === series && task.workspace.path === workspace.path,
  );
}

export function isDelivered(task: Task): boolean {
  return offers(task, 'integrated') && task.artifact?.delivery !== undefined;
}

export function lastDelivered(tasks: readonly Task[]): Task | undefined {
  const deliveredAt = ({ artifact }: Task): number => artifact?.since ?? 0;
  return tasks
    .filter(isDelivered)
    .sort((a, b) => deliveredAt(a) - deliveredAt(b))
    .at(-1);
}

/** Whether a task's changes were made without a delivery that came after them. The next task starts from the delivery. */
export function isOvertaken(task: Task, tasks: readonly Task[]): boolean {
  const delivered = destinationOf(task, tasks) && lastDelivered(seriesOf(task, tasks));
  if (!delivered || task.origin?.ancestors.some((ancestor) => ancestor.task === delivered.id)) return false;
  return (delivered.artifact?.since ?? 0) > (task.artifact?.since ?? 0);
}

/** A record from an earlier release names no remote of its own, since it always pushed to its target's. */
export function deliveredTo(delivery: Delivery): Destination {
  return Destination.parse({ ...delivery, remote: delivery.remote ?? delivery.target?.remote });
}
