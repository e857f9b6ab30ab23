import { type Artifact, moved } from '../model/artifact.ts';
import { isLive, offers, type Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { Ledger } from '../store/ledger.ts';

/** Which artifacts give way to which. `tasks` are always those of one thread. */

export interface Succession {
  task: Task;
  by: NonNullable<Artifact['supersededBy']>;
}

/** A follow-up holds the whole change, so it replaces what it built on. A colleague's artifact stays. */
export function supersededByFollowUp(successor: Task, tasks: readonly Task[]): Succession[] {
  if (successor.state !== 'succeeded' || !successor.artifact) return [];
  return tasks
    .filter(
      (task) =>
        mayYield(task) &&
        task.person === successor.person &&
        (contains(successor, task) || successor.brief.resolves === task.id),
    )
    .map((task) => ({ task, by: { task: successor.id, as: 'follow_up' } }));
}

/** The other candidates of a fan-out, once one has been integrated. */
export function losingCandidates(tasks: readonly Task[], winners: readonly Task[]): Succession[] {
  return tasks.flatMap((task) => {
    const winner = winners.find((other) => areRivals(task, other));
    return winner && mayYield(task) && !builderOn(task, tasks) ? [{ task, by: { task: winner.id, as: 'rival' } }] : [];
  });
}

/** A live task that has started from this artifact, or will. */
export function builderOn(target: Task, tasks: readonly Task[]): Task | undefined {
  const leadsThere = (task: Task | undefined): boolean => {
    if (task?.brief.resolves === target.id) return true;
    if (task?.origin) return contains(task, target);
    const base = task?.base?.task;
    return base !== undefined && (base === target.id || leadsThere(tasks.find(({ id }) => id === base)));
  };
  return tasks.find((task) => isLive(task) && leadsThere(task));
}

/** Whether the checkout has this task's work, by its own integration or by that of a task which contains it. */
export function isDelivered(id: string, tasks: readonly Task[]): boolean {
  return tasks.some(
    (task) => offers(task, 'integrated') && !task.artifact?.delivery && (task.id === id || contains(task, { id })),
  );
}

/** Work that the checkout has already is left out of a merge, or a follow-up would conflict with its own start. */
export async function mergeBaseOf(ledger: Ledger, { id, origin }: Task): Promise<string> {
  const ancestors = origin?.ancestors ?? [];
  // In a long thread an ancestor may be older than the turns that are kept at hand.
  const found = await Promise.all(ancestors.map(({ task }) => ledger.findTask(task)));
  const tasks = [...(await neighboursOf(ledger, id)), ...found.flatMap((one) => one?.task ?? [])];
  return (ancestors.find(({ task }) => isDelivered(task, tasks)) ?? origin?.checkpoint)?.commit ?? '';
}

/** Another candidate of the same fan-out that is being integrated just now. */
export function rivalUnderWay(task: Task, tasks: readonly Task[]): Task | undefined {
  return tasks.find((other) => other.artifact?.intent?.action === 'integrate' && areRivals(task, other));
}

/** A follow-up that took back all that it built on. It matters only to a checkout that has that work already. */
export function isVoid({ artifact, origin }: Task, tasks: readonly Task[]): boolean {
  return artifact?.files.length === 0 && !origin?.ancestors.some(({ task }) => isDelivered(task, tasks));
}

/** Call it inside `exclusive`. */
export async function supersede(ledger: Ledger, successions: readonly Succession[]): Promise<void> {
  for (const { task, by } of successions) {
    await ledger.amend(task.id, 'report', (current) => ({
      ...current,
      artifact: current.artifact && { ...moved(current.artifact, 'superseded', ledger.stamp()), supersededBy: by },
    }));
  }
}

/** The tasks of the thread that this one belongs to. */
export async function neighboursOf(ledger: Ledger, id: string): Promise<Task[]> {
  const found = await ledger.findTask(id);
  return found ? tasksOf((await ledger.thread(found.turn.thread)).turns) : [];
}

function mayYield(task: Task): boolean {
  return offers(task, 'pending') && !task.artifact?.intent;
}

function contains(task: Task, other: Pick<Task, 'id'>): boolean {
  return task.origin?.ancestors.some((ancestor) => ancestor.task === other.id) ?? false;
}

/** Two lines of work that parted at one fan-out. Work that both of them contain does not count. */
function areRivals(a: Task, b: Task): boolean {
  const lineOf = (task: Task): { task: string; group: string }[] => [
    { task: task.id, group: task.group },
    ...(task.origin?.ancestors ?? []),
  ];
  const onlyIn = (task: Task, other: Task): string[] =>
    lineOf(task)
      .filter((step) => !lineOf(other).some((shared) => shared.task === step.task))
      .map((step) => step.group);
  return a.person === b.person && onlyIn(a, b).some((group) => onlyIn(b, a).includes(group));
}
