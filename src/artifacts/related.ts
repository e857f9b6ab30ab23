import { type IntegrationFailure, shownFiles } from '../model/artifact.ts';
import { hasChanges, isPartial, leavesConflict, offers, type Related, type Task } from '../model/task.ts';
import type { Transaction } from '../store/transaction.ts';
import { recordRelated } from '../store/transitions.ts';
import { destinationOf, isDelivered } from './destination.ts';
import { areRivals, contains, isApplied } from './supersede.ts';

/** Brings up to date what each row of a task's thread says about the others. Call it whenever an artifact changes state. */
export async function updateRelated(tx: Transaction, id: string): Promise<void> {
  const tasks = await tx.threadTasks(id);
  for (const task of tasks) {
    const related = relatedTo(task, tasks);
    if (JSON.stringify(related) !== JSON.stringify(task.related ?? {})) await tx.apply(task.id, recordRelated(related));
  }
}

/** If a conflict in the checkout is with what a rival or a follow-up wrote there, this names that task in it. */
export function withCulprit(failure: IntegrationFailure, task: Task, tasks: readonly Task[]): IntegrationFailure {
  if (failure.code !== 'conflict' || failure.onto) return failure;
  const wroteThere = ({ artifact }: Task) =>
    artifact && shownFiles(artifact).some(({ path }) => failure.files.includes(path));
  const culprit = tasks.findLast(
    (other) => isApplied(other) && (areRivals(task, other) || contains(other, task)) && wroteThere(other),
  );
  return { ...failure, undoFirst: culprit?.id };
}

function relatedTo(task: Task, tasks: readonly Task[]): Related {
  const idsOf = (matches: (other: Task) => boolean): string[] | undefined =>
    tasks.some(matches) ? tasks.filter(matches).map(({ id }) => id) : undefined;
  const isOffered = offers(task, 'pending') || isApplied(task);
  return {
    rivals: idsOf((other) => isOffered && isApplied(other) && areRivals(task, other)),
    undone: idsOf((other) => isApplied(task) && contains(task, other) && wasUndoneAfter(other, task)),
    waiting: waitingUnder(task, tasks),
    destination: offers(task, 'pending') || isDelivered(task) ? destinationOf(task, tasks) : undefined,
  };
}

function wasUndoneAfter({ artifact }: Task, integrated: Task): boolean {
  const last = artifact?.decisions.findLast(({ written }) => written);
  return last?.action === 'undo' && last.at > (integrated.artifact?.since ?? 0);
}

function waitingUnder(task: Task, tasks: readonly Task[]): Related['waiting'] {
  if (task.state !== 'succeeded' || hasChanges(task)) return undefined;
  const base = tasks.find(({ id }) => id === task.origin?.ancestors[0]?.task);
  if (!base?.artifact || !offers(base, 'pending')) return undefined;
  return {
    task: base.id,
    files: base.artifact.files,
    partial: isPartial(base),
    unresolved: leavesConflict(base),
    verify: base.verification?.result,
  };
}
