import type { Task } from './task.ts';

// Which earlier tasks a task goes on from. Each list begins with the task itself, and goes back in time.

/** The task, and those that it took over from in any way: Retry, Continue, Send now, a fallback or a resume. */
export function attemptsAt(task: Task, tasks: readonly Task[]): Task[] {
  const before = tasks.find(({ id }) => id === task.retryOf);
  return [task, ...(before ? attemptsAt(before, tasks) : [])];
}

/** The task, and those that it took over from without a person's press. */
export function chainOf(task: Task, tasks: readonly Task[]): Task[] {
  const attempts = attemptsAt(task, tasks);
  const pressed = attempts.findIndex(({ retryFor }) => !retryFor || retryFor === 'message');
  return pressed < 0 ? attempts : attempts.slice(0, pressed + 1);
}

/** The task, and all that it takes over from, builds on, implements, fixes or checks, however indirectly. */
export function lineageOf(task: Task, tasks: readonly Task[]): Set<Task> {
  const lineage = new Set([task]);
  for (const { retryOf, base, brief } of lineage) {
    const links = [retryOf, base?.task, brief.follows?.task];
    for (const other of tasks) if (links.includes(other.id)) lineage.add(other);
  }
  return lineage;
}
