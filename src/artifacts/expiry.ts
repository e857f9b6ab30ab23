import { isLive, type Task } from '../model/task.ts';
import { type Turn, tasksOf } from '../model/turn.ts';

/** Whether its time is up. Its refs may outlast that, while a task that is still needed builds on it. */
export function isExpired(task: Task, keepMs: number, now: number): boolean {
  const { artifact, problem, quarantined, endedAt = now } = task;
  if (isLive(task) || quarantined || problem?.code === 'collect_failed') return false;
  if (artifact?.intent || artifact?.state === 'pending') return false;
  return now - Math.max(endedAt, artifact?.since ?? 0) > keepMs;
}

export interface Expiry {
  /** Whether the task that a ref, a journal or a folder is named after is on record, and no longer needed. */
  covers(id: string): boolean;
  /** What the needed tasks start from or end at. One task's ref may hold it for another. */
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
  // A set's loop also visits what is added on the way.
  for (const id of needed) {
    const { origin, base, brief, artifact } = tasks.get(id) ?? {};
    const builtOn = origin ? origin.ancestors.map(({ task }) => task) : [base?.task, brief?.resolves];
    // An Undo would bring back the candidates that it beat.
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
