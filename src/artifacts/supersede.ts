import type { Artifact } from '../model/artifact.ts';
import { isLive, leavesConflict, offers, type Task, type TaskWithArtifact } from '../model/task.ts';
import type { LedgerReader } from '../store/reader.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';

// Which artifacts give way to which. `tasks` are always those of one thread.

interface Superseded {
  task: Task;
  by: NonNullable<Artifact['supersededBy']>;
}

/** For a task that has just settled: its artifact supersedes what it built on, or has come too late itself. */
export async function supersedeOnArrival(tx: Transaction, task: Task): Promise<void> {
  if (!task.artifact) return;
  const tasks = await tx.threadTasks(task.id);
  // A candidate that finishes after a rival was integrated has lost too. A retry that was asked for later has not.
  const winners = tasks.filter((other) => offers(other, 'integrated') && (other.artifact?.since ?? 0) > task.queuedAt);
  const late = losingCandidates(tasks, winners).filter((loser) => loser.task.id === task.id);
  await supersede(tx, [...supersededByFollowUp(task, tasks), ...late]);
  if (revertsItsBase(task, tasks)) await tx.apply(task.id, transitions.supersede());
}

export async function supersedeRivals(tx: Transaction, integrated: Task): Promise<void> {
  await supersede(tx, losingCandidates(await tx.threadTasks(integrated.id), [integrated]));
}

export async function reinstateRivals(tx: Transaction, undone: Task): Promise<void> {
  for (const { id, artifact } of await tx.threadTasks(undone.id)) {
    const by = artifact?.supersededBy;
    if (by?.task === undone.id && by.as === 'rival') await tx.apply(id, transitions.reinstate());
  }
}

/** A follow-up holds the whole change, so it replaces what it built on. A colleague's artifact stays. */
export function supersededByFollowUp(successor: Task, tasks: readonly Task[]): Superseded[] {
  if (successor.state !== 'succeeded' || !successor.artifact) return [];
  // A conflict that has been resolved needs neither the conflicted artifact nor the other attempts at it.
  const line = leavesConflict(successor) ? [] : [successor, ...tasks.filter((task) => contains(successor, task))];
  const resolved = line.flatMap(({ brief }) => brief.resolves ?? []);
  const isResolved = ({ id, brief }: Task) => resolved.some((one) => one === id || one === brief.resolves);
  return tasks
    .filter(
      (task) =>
        task.id !== successor.id &&
        canBeSuperseded(task) &&
        task.person === successor.person &&
        (contains(successor, task) || isResolved(task)),
    )
    .map((task) => ({ task, by: { task: successor.id, as: 'follow_up' } }));
}

/** The other candidates of a fan-out, once one has been integrated. */
export function losingCandidates(tasks: readonly Task[], winners: readonly Task[]): Superseded[] {
  return tasks.flatMap((task) => {
    const winner = winners.find((other) => areRivals(task, other));
    return winner && canBeSuperseded(task) && !builderOn(task, tasks)
      ? [{ task, by: { task: winner.id, as: 'rival' } }]
      : [];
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

/** Whether a task was integrated into the checkout, as opposed to a branch. */
export function isApplied(task: Task): boolean {
  return offers(task, 'integrated') && !task.artifact?.delivery;
}

/** Whether the checkout has this task's work, by its own integration or by that of a task which contains it. */
export function isInCheckout(id: string, tasks: readonly Task[]): boolean {
  return tasks.some((task) => isApplied(task) && (task.id === id || contains(task, { id })));
}

/** The merge base for Integrate. It skips work that the checkout has already, with which a follow-up would conflict. */
export async function mergeBaseOf(ledger: LedgerReader, { id, origin }: TaskWithArtifact): Promise<string> {
  // In a long thread an ancestor may be older than the turns that `threadTasks` reads.
  const found = await Promise.all(origin.ancestors.map(({ task }) => ledger.findTask(task)));
  const tasks = [...(await ledger.threadTasks(id)), ...found.flatMap((one) => one?.task ?? [])];
  return (origin.ancestors.find(({ task }) => isInCheckout(task, tasks)) ?? origin.checkpoint).commit;
}

/** Another candidate of the same fan-out that is being integrated just now. */
export function rivalUnderWay(task: Task, tasks: readonly Task[]): Task | undefined {
  return tasks.find((other) => other.artifact?.intent?.action === 'integrate' && areRivals(task, other));
}

/** A follow-up that took back all that it built on has nothing to offer, unless that work has been integrated, or is being. */
export function revertsItsBase({ artifact, origin }: Task, tasks: readonly Task[]): boolean {
  const gone = tasks.filter((task) => offers(task, 'integrated') || task.artifact?.intent?.action === 'integrate');
  const hasGone = (id: string): boolean => gone.some((task) => task.id === id || contains(task, { id }));
  return artifact?.files.length === 0 && !origin?.ancestors.some(({ task }) => hasGone(task));
}

async function supersede(tx: Transaction, all: readonly Superseded[]): Promise<void> {
  for (const { task, by } of all) await tx.apply(task.id, transitions.supersede(by));
}

function canBeSuperseded(task: Task): boolean {
  return offers(task, 'pending') && !task.artifact?.intent;
}

export function contains(task: Task, other: Pick<Task, 'id'>): boolean {
  return task.origin?.ancestors.some((ancestor) => ancestor.task === other.id) ?? false;
}

/** Rivals descend from different candidates of one fan-out. Ancestors that they share do not count. */
export function areRivals(a: Task, b: Task): boolean {
  const lineOf = (task: Task): { task: string; group: string }[] => [
    { task: task.id, group: task.group },
    ...(task.origin?.ancestors ?? []),
  ];
  const onlyIn = (task: Task, other: Task): Set<string> => {
    const shared = new Set(lineOf(other).map((step) => step.task));
    return new Set(lineOf(task).flatMap((step) => (shared.has(step.task) ? [] : step.group)));
  };
  const groups = onlyIn(b, a);
  return a.person === b.person && [...onlyIn(a, b)].some((group) => groups.has(group));
}
