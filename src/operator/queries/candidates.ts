import { isAuxiliary } from '../../model/coordination.ts';
import { hasChanges, isLive, type Task } from '../../model/task.ts';

/**
 * The candidates of the fan-out that a task belongs to or follows up, retries included. Each is a chain of tasks, from
 * the one that was asked for to the follow-up that holds its newest artifact.
 */
export function candidateChains(task: Task, tasks: readonly Task[]): Task[][] {
  const rivalsOf = ({ group, parent }: Task): Task[] =>
    tasks.filter((other) => other.group === group && other.parent === parent);
  const followUps = tasks.filter((one) => !isLive(one) && !isAuxiliary(one) && hasChanges(one));
  const chainOf = (first: Task): Task[] => {
    const newest = followUps.findLast((one) => one.artifact?.state !== 'discarded' && buildsOn(one, first));
    return newest
      ? [first, ...followUps.filter((one) => buildsOn(one, first) && buildsOn(newest, one)), newest]
      : [first];
  };
  const ancestors = isAuxiliary(task) ? [] : tasks.filter((one) => buildsOn(task, one)).reverse();
  const rivals = [task, ...ancestors].map(rivalsOf).find(({ length }) => length > 1) ?? [task];
  const chains = rivals.map(chainOf);
  // A retry that went on from partial work is both a rival and a follow-up, and is shown once.
  return chains.filter((chain, index) => chains.findIndex((other) => other.at(-1) === chain.at(-1)) === index);
}

function buildsOn({ origin }: Task, { id }: Task): boolean {
  return origin?.ancestors.some(({ task }) => task === id) ?? false;
}
