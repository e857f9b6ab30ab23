import { hasChanges, type Task } from './task.ts';

/**
 * The task that now stands for what a task left in its lane: the newest follow-up that took its changes over. A task
 * without changes of its own, such as a review, left those that it started from.
 */
export async function heirOf(task: Task, find: (id: string) => Promise<Task | undefined>): Promise<Task> {
  const { artifact, origin } = task;
  if (artifact) {
    const next = artifact.supersededBy?.as === 'follow_up' ? await find(artifact.supersededBy.task) : undefined;
    return next ? heirOf(next, find) : task;
  }
  const start = origin?.ancestors[0] && (await find(origin.ancestors[0].task));
  return start ? heirOf(start, find) : task;
}

export function isDecided(heir: Task): boolean {
  return hasChanges(heir) && heir.artifact?.state !== 'pending';
}
