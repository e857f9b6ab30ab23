import { spendOf } from './spend.ts';
import { isLive, type Task } from './task.ts';
import { code, mention, type Text } from './text.ts';

/** A coordinator and its workers. */

const BY_TASK = 'task:';

/** What stands in a record for a coordinator, where a person's id would. */
export function coordinatorActor({ id }: Task): string {
  return BY_TASK + id;
}

export function actorText(by: string): Text {
  return by.startsWith(BY_TASK) ? code(by.slice(BY_TASK.length)) : mention(by);
}

export function isWorkerOf({ id, attempts = [] }: Task, { parent }: Task): boolean {
  return parent !== undefined && [id, ...attempts].includes(parent);
}

/** While its coordinator is live, a worker's result is the coordinator's to decide about. */
export function isSupervised(worker: Task, tasks: readonly Task[]): boolean {
  return tasks.some((task) => isWorkerOf(task, worker) && isLive(task));
}

/** Workers and judges serve another task, and do not change where the thread's next request goes. */
export function isAuxiliary({ parent, brief }: Pick<Task, 'parent' | 'brief'>): boolean {
  return parent !== undefined || brief.focus?.kind === 'candidates';
}

/** What is left of a task's budget after its own runs and those of its workers, as far as they have reported. */
export function budgetLeft(task: Task, tasks: readonly Task[]): number | undefined {
  const { budgetUsd } = task.brief;
  return budgetUsd && budgetUsd - spendOf([task, ...tasks.filter(({ parent }) => parent === task.id)]).usd;
}
