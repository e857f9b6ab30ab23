import { dollars } from '../util/format.ts';
import { Refusal } from './request.ts';
import { spendOf } from './spend.ts';
import { isLive, type Task } from './task.ts';
import { code, mention, say, type Text } from './text.ts';

const BY_TASK = 'task:';

/** Stands for a person where a task was cancelled because its board could not be shown. */
export const NO_BOARD = 'threadlane:no-board';

/** The id under which a coordinator's decisions are recorded, in place of a person's. */
export function coordinatorActor({ id }: Task): string {
  return BY_TASK + id;
}

export function actorText(by: string): Text {
  if (by === NO_BOARD) return say`Threadlane (its thread was closed)`;
  return by.startsWith(BY_TASK) ? code(by.slice(BY_TASK.length)) : mention(by);
}

/** A retried coordinator takes over the workers of its earlier attempts. */
export function isWorkerOf({ parent }: Task, { id, attempts = [] }: Task): boolean {
  return parent !== undefined && [id, ...attempts].includes(parent);
}

/** Refuses a person's decision about a worker whose coordinator is still live, since that decision is the coordinator's. */
export function checkUnsupervised(worker: Task, tasks: readonly Task[]): void {
  const { id, parent } = worker;
  if (!parent || !tasks.some((task) => isWorkerOf(worker, task) && isLive(task))) return;
  throw new Refusal(
    'busy',
    say`${code(id)} is a worker of ${code(parent)}, which decides about it until it has ended.`,
  );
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

export function budgetSpent(task: Task, tasks: readonly Task[]): { code: 'budget_spent'; detail: string } | undefined {
  const { budgetUsd } = task.brief;
  const isSpent = budgetUsd !== undefined && (budgetLeft(task, tasks) ?? 1) <= 0;
  return isSpent ? { code: 'budget_spent', detail: dollars(budgetUsd) } : undefined;
}
