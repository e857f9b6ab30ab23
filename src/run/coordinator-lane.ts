import { realpath } from 'node:fs/promises';
import type { Context, Lanes } from '../lanes/lanes.ts';
import type { Task } from '../model/task.ts';

/** A coordinator's lane is to its workers what the checkout is to other tasks: they start from it and are merged into it. */
export async function laneAsCheckout(lanes: Lanes, { origin }: Task): Promise<Context> {
  const lane = origin && (await lanes.locate(origin.worktree));
  // An agent can break its lane's link to git, and git then looks for a repository further up.
  if (!lane || lane.top !== (await realpath(origin.worktree))) throw new Error('the lane is no longer a git worktree');
  return lanes.context(lane);
}

export function applyJournalId(coordinator: Task, worker: Task): string {
  return `${coordinator.id}-${worker.id}`;
}
