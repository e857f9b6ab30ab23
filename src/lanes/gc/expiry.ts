import { isLive, type Task } from '../../model/task.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';

/** Whether a task is past `limits.keepDiscarded`. Its refs outlast that while a task that is still needed builds on it. */
export function isExpired(task: Task, keepMs: number, now: number): boolean {
  const { artifact, failure, endedAt = now } = task;
  if (task.phase !== 'done' || failure?.code === 'collect_failed') return false;
  if (artifact?.intent || artifact?.state === 'pending') return false;
  return now - Math.max(endedAt, artifact?.since ?? 0) > keepMs;
}

export interface Expiry {
  /** Whether the task that a ref, a journal or a folder is named after is on record, and no longer needed. */
  covers(id: string): boolean;
  /** The commits that needed tasks start from or end at. A ref to one of them stays, even if its own task has expired. */
  commits: ReadonlySet<string>;
}

export function expiryOf(turns: readonly Turn[], keepMs: number, now: number): Expiry {
  const tasks = new Map(tasksOf(turns).map((task) => [task.id, task]));
  const rivalsOf = new Map<string, string[]>();
  for (const { id, artifact } of tasks.values()) {
    const by = artifact?.supersededBy;
    if (by?.as === 'rival') rivalsOf.set(by.task, [...(rivalsOf.get(by.task) ?? []), id]);
  }

  const needed = new Set([...tasks.values()].filter((task) => !isExpired(task, keepMs, now)).map(({ id }) => id));
  const commits = new Set<string | undefined>();
  // Iterating over a Set also visits the ids that are added on the way, so this follows whole chains.
  for (const id of needed) {
    const { origin, base, brief, artifact } = tasks.get(id) ?? {};
    const builtOn = origin ? origin.ancestors.map(({ task }) => task) : [base?.task, brief?.resolves];
    // Undoing this task would bring back the rival candidates that it superseded.
    for (const other of [...builtOn, ...(rivalsOf.get(id) ?? [])]) if (other) needed.add(other);
    commits.add(origin?.checkpoint.commit).add(artifact?.commit);
  }
  for (const { requests } of turns.filter((turn) => turn.tasks.some(isLive))) {
    for (const { checkpoint } of requests) commits.add(checkpoint?.commit);
  }
  return {
    covers(id) {
      const [task = ''] = id.split('-');
      return tasks.has(task) && !needed.has(task);
    },
    commits: new Set([...commits].filter((commit) => commit !== undefined)),
  };
}
