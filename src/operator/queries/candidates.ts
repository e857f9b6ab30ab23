import { isAuxiliary } from '../../model/coordination.ts';
import type { Task } from '../../model/task.ts';

/**
 * The candidates of the fan-out that a task belongs to or follows up, retries included. Each is a chain of tasks, from
 * the one that was asked for to the follow-up that holds its newest artifact.
 */
export function candidateChains(task: Task, tasks: readonly Task[]): Task[][] {
  const byId = new Map(tasks.map((one) => [one.id, one]));
  const rivalsOf = ({ group, parent }: Task): Task[] =>
    tasks.filter((other) => other.group === group && other.parent === parent);
  const chainOf = (first: Task): Task[] => {
    const { supersededBy } = first.artifact ?? {};
    const next = supersededBy?.as === 'follow_up' ? byId.get(supersededBy.task) : undefined;
    return next && next.queuedAt >= first.queuedAt ? [first, ...chainOf(next)] : [first];
  };
  const ancestors = isAuxiliary(task) ? [] : (task.origin?.ancestors ?? []).flatMap(({ task }) => byId.get(task) ?? []);
  const rivals = [task, ...ancestors].map(rivalsOf).find(({ length }) => length > 1) ?? [task];
  const chains = rivals.map(chainOf);
  // A retry that went on from partial work is both a rival and a follow-up, and is shown once.
  return chains.filter((chain, index) => chains.findIndex((other) => other.at(-1) === chain.at(-1)) === index);
}
