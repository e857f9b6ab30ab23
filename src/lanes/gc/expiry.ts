import { isLive, type Task } from '../../model/task.ts';
import type { Turn } from '../../model/turn.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { paced } from '../../util/pacing.ts';

/** Whether a task is past `limits.keepDiscarded`. Its refs outlast that while a task that is still needed builds on it. */
export function isExpired(task: Task, keepMs: number, now: number): boolean {
  const { artifact, failure, endedAt = now } = task;
  if (task.phase !== 'done' || failure?.code === 'collect_failed') return false;
  if (artifact?.intent || artifact?.state === 'pending') return false;
  return now - Math.max(endedAt, artifact?.since ?? 0) > keepMs;
}

/** Reads the whole ledger, and gives `use` what has expired. That follows the ledger until `use` has ended. */
export async function withExpiry<T>(
  { ledger, settings }: { ledger: Ledger; settings: Settings },
  signal: AbortSignal,
  use: (expiry: Expiry) => Promise<T>,
): Promise<T> {
  const expiry = new Expiry(() => settings().limits.keepDiscarded);
  // Someone may undo an old integration or build on an old artifact while a clean-up runs.
  const unsubscribe = ledger.subscribe((turn) => expiry.add(turn, { hasChanged: true }));
  try {
    for await (const turn of paced(ledger.turns('all'), signal)) expiry.add(turn, { hasChanged: false });
    return await use(expiry);
  } finally {
    unsubscribe();
  }
}

/** What a task needs in its turn, if it is needed itself. */
interface Needs {
  tasks: string[];
  commits: string[];
}

/**
 * Which tasks are no longer needed, as of the moment when a clean-up began. Whatever has been needed at any time since
 * stays needed, so a change costs only its own turn's worth of work, and turns may be added in any order.
 */
export class Expiry {
  readonly asOf = Date.now();
  readonly #keepMs: () => number;
  readonly #judgedByMs: number;
  readonly #needed = new Set<string>();
  readonly #commits = new Set<string>();
  readonly #unneeded = new Map<string, Needs>();
  /** By winner. Undoing it would bring back the rival candidates that it superseded. */
  readonly #rivals = new Map<string, string[]>();
  readonly #unsavedLanes = new Set<string>();

  constructor(keepMs: () => number) {
    this.#keepMs = keepMs;
    this.#judgedByMs = keepMs();
  }

  /** Whether the task that a ref, a journal or a folder is named after is on record, and no longer needed. */
  covers(id: string): boolean {
    const [task = ''] = id.split('-');
    // A reload that lengthens the limit lets people restore and undo what was judged by the shorter one.
    return this.#unneeded.has(task) && this.#keepMs() <= this.#judgedByMs;
  }

  /** Whether a needed task starts from a commit or ends at it. A ref to it stays, even if its own task has expired. */
  needsCommit(commit: string): boolean {
    return this.#commits.has(commit);
  }

  /** Whether a task's work could not be collected from this lane. */
  isUnsaved(worktree: string): boolean {
    return this.#unsavedLanes.has(worktree);
  }

  add({ tasks, requests }: Turn, { hasChanged }: { hasChanged: boolean }): void {
    for (const task of tasks) {
      const { id, origin, artifact, failure } = task;
      const winner = artifact?.supersededBy?.as === 'rival' ? artifact.supersededBy.task : undefined;
      if (winner) this.#rivals.set(winner, [...(this.#rivals.get(winner) ?? []), id]);
      if (origin && failure?.code === 'collect_failed') this.#unsavedLanes.add(origin.worktree);
      const isWanted = this.#needed.has(id) || (winner !== undefined && this.#needed.has(winner));
      this.#unneeded.set(id, needsOf(task));
      if (hasChanged || isWanted || !isExpired(task, this.#judgedByMs, this.asOf)) this.#need(id);
    }
    for (const { checkpoint } of tasks.some(isLive) ? requests : []) {
      if (checkpoint) this.#commits.add(checkpoint.commit);
    }
  }

  #need(first: string): void {
    const ids = new Set([first]);
    // Iterating over a Set also visits the ids that are added on the way, so this follows whole chains.
    for (const id of ids) {
      const { tasks = [], commits = [] } = this.#unneeded.get(id) ?? {};
      this.#unneeded.delete(id);
      this.#needed.add(id);
      for (const commit of commits) this.#commits.add(commit);
      for (const other of [...tasks, ...(this.#rivals.get(id) ?? [])]) if (!this.#needed.has(other)) ids.add(other);
    }
  }
}

function needsOf({ origin, base, brief, artifact }: Task): Needs {
  const builtOn = origin ? origin.ancestors.map(({ task }) => task) : [base?.task, brief.resolves];
  return {
    tasks: builtOn.filter((id) => id !== undefined),
    commits: [origin?.checkpoint.commit, artifact?.commit].filter((commit) => commit !== undefined),
  };
}
