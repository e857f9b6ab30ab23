import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Repository } from '../../git/repository.ts';
import { heirOf, isDecided } from '../../model/heir.ts';
import { hasChanges, type Task } from '../../model/task.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { unlessAborted } from '../../util/timers.ts';
import type { Lanes } from '../lanes.ts';
import type { LaneRecords, PoolEntry } from '../records.ts';
import { type PreparedLane, prepare, type Revision, UnusableLane } from '../worktree/prepare.ts';
import { removeLane } from '../worktree/remove.ts';
import { Chore, type Taker } from './chore.ts';
import { followMove } from './moved.ts';
import { choose, type LaneStatus, needsSpare, poolSize, surplus } from './policy.ts';

export type PooledLane = LaneStatus & { entry: PoolEntry };

interface Deps {
  settings: Settings;
  lanes: Lanes;
  records: LaneRecords;
  ledger: Ledger;
}

/** How long a lane is held if its thread has no changes, and so no decision that would end the hold. */
const EMPTY_HOLD_MS = 7 * 86_400_000;

/** Lends lanes to tasks. Whether a lane is in use is read from the tasks' records, so there is nothing to give back. */
export class Pool {
  readonly #deps: Deps;
  /** Makes looking at the lanes and taking one a single step. No git command runs under this lock. */
  readonly #exclusive = pLimit(1);
  readonly #removing = new Set<PoolEntry>();
  readonly #chores = new Map<string, Chore>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Finds a lane for a task, and checks out `commit` in it. */
  async enter(task: Task, repo: Repository, commit: Revision, taker: Taker): Promise<PreparedLane> {
    const { lanes, records } = this.#deps;
    const { signal } = taker;
    await this.adopt(repo);
    for (;;) {
      const entry = await this.#exclusive(() => this.#claim(task, repo));
      await this.#chores.get(entry.top)?.handOver(taker);
      if (records.poolEntries.some(({ top, stuck }) => top === entry.top && stuck)) continue;
      try {
        // `prepare` may have to wait for the lane's lock, which this signal does not stop.
        return await unlessAborted(prepare(lanes.context(repo, signal), entry.key, commit), signal);
      } catch (error) {
        if (!(error instanceof UnusableLane)) throw error;
        // Set the lane aside and try another. A new lane has nothing to save or clear, so the loop ends.
        await this.setAside(entry.top);
      }
    }
  }

  /** Takes over the lanes that a repository had before it was moved. */
  adopt(repo: Repository): Promise<void> {
    const { lanes, records } = this.#deps;
    return this.#exclusive(async () => {
      for (const entry of records.poolEntries) {
        // A lane that cannot be linked again keeps its files, and must not hold up the others.
        const moved = await followMove(lanes.context(repo), entry).catch(() => undefined);
        if (moved) await records.setPoolEntry(moved);
      }
    });
  }

  /** Holds the folder that a task ran in for its thread. Resolves with `false` if it is gone, or is another thread's. */
  hold({ lane, origin }: Task): Promise<boolean> {
    const { records } = this.#deps;
    return this.#exclusive(async () => {
      const entry = records.poolEntries.find(({ top }) => top === origin?.worktree);
      if (entry?.owner !== lane || entry.stuck || this.#removing.has(entry) || !existsSync(entry.top)) return false;
      await records.setPoolEntry({ ...entry, heldAt: Date.now() });
      return true;
    });
  }

  /** The lanes that a thread holds, each with the task whose changes stand for its files. */
  async heldBy(thread: Thread): Promise<{ entry: PoolEntry; heir: Task }[]> {
    const own = this.#deps.records.poolEntries.filter(({ owner }) => owner?.startsWith(`${scopeOf(thread)}/`));
    const heirs = await Promise.all(own.map((entry) => this.#heldFor(entry)));
    return own.flatMap((entry, index) => (heirs[index] ? { entry, heir: heirs[index] } : []));
  }

  all(): Promise<PooledLane[]> {
    return this.#exclusive(() => this.#statusOf(() => true));
  }

  async surplus(): Promise<PooledLane[]> {
    const all = await this.all();
    const groups = new Set(all.map(({ entry }) => groupOf(entry)));
    const within = (group: string): PooledLane[] => all.filter(({ entry }) => groupOf(entry) === group);
    return [...groups].flatMap((group) => surplus(within(group), this.#size));
  }

  /** The lanes that a workspace's tasks share. */
  lanesOf(workspace: string, repo: Repository): Promise<PooledLane[]> {
    return this.#exclusive(() => this.#lanesLike({ workspace, repo }));
  }

  /** Records a spare, if the workspace needs one. `outdated` are the idle lanes that would have to be set up again. */
  async addSpare(workspace: string, repo: Repository, outdated: readonly string[]): Promise<PoolEntry | undefined> {
    const entry = await this.#newEntry(workspace, repo);
    return this.#exclusive(async () => {
      const lanes = (await this.#lanesLike(entry)).map((lane) => ({
        ...lane,
        isOutdated: outdated.includes(lane.entry.top),
      }));
      if (!needsSpare(lanes, this.#size, Date.now())) return undefined;
      await this.#deps.records.setPoolEntry(entry);
      return entry;
    });
  }

  /** Does `work` in a lane, if it is in this state. A task that takes the lane waits for it. */
  async tend(top: string, state: 'spare' | 'idle', work: (chore: Chore) => Promise<void>): Promise<void> {
    await this.#chores.get(top)?.done.catch(() => {});
    const chore = await this.#exclusive(async () => {
      const [lane] = await this.#statusOf((entry) => entry.top === top);
      if (lane?.state !== state || this.#chores.has(top)) return undefined;
      const begun = new Chore(work);
      this.#chores.set(top, begun);
      return begun;
    });
    await chore?.done.finally(() => this.#chores.delete(top));
  }

  /** Keeps every task out of a lane from now on. */
  setAside(top: string): Promise<void> {
    const { records } = this.#deps;
    return this.#exclusive(async () => {
      const entry = records.poolEntries.find((other) => other.top === top);
      if (entry) await records.setPoolEntry({ ...entry, stuck: true });
    });
  }

  /** Saves a lane's files and removes it. Resolves with `false` if a task has claimed it since it was listed. */
  async remove({ entry, state }: PooledLane, signal?: AbortSignal): Promise<boolean> {
    const mayGo = await this.#exclusive(async () => {
      const [now] = await this.#statusOf((other) => other === entry);
      const isFree = state !== 'busy' && state !== 'removing' && !this.#chores.get(entry.top)?.setup;
      return now?.state === state && isFree && this.#removing.add(entry);
    });
    if (!mayGo) return false;
    try {
      await this.#chores.get(entry.top)?.handOver({ signal: signal ?? new AbortController().signal });
      // With its folder and its repository both gone, only the record is left to remove.
      if (!existsSync(entry.top) && !existsSync(entry.repo.top)) await this.#deps.records.delete(entry.top);
      else await removeLane(this.#deps.lanes.context(entry.repo, signal), entry.top);
      return true;
    } finally {
      // A claim that is under way may have listed this lane, and must still see it as being removed.
      await this.#exclusive(() => this.#removing.delete(entry));
    }
  }

  get #size(): number {
    return poolSize(this.#deps.settings().limits.concurrent);
  }

  async #heldFor({ heldAt, task, stuck }: PoolEntry): Promise<Task | undefined> {
    const find = async (id: string): Promise<Task | undefined> => (await this.#deps.ledger.findTask(id))?.task;
    const last = heldAt !== undefined && task !== undefined && !stuck ? await find(task) : undefined;
    if (!last || last.failure?.code === 'collect_failed') return undefined;
    const heir = await heirOf(last, find);
    const hasLapsed = !hasChanges(heir) && Date.now() - (heldAt ?? 0) > EMPTY_HOLD_MS;
    return isDecided(heir) || hasLapsed ? undefined : heir;
  }

  async #claim({ id, lane, workspace, request, parent }: Task, repo: Repository): Promise<PoolEntry> {
    const chosen = choose(await this.#lanesLike({ workspace: workspace.name, repo }), lane, this.#size, Date.now());
    const free = chosen?.entry ?? (await this.#newEntry(workspace.name, repo));
    const heldAt = free.owner === lane ? free.heldAt : undefined;
    const rows = tasksOf(this.#deps.ledger.live()).filter((task) => task.request === request && !task.parent);
    const fanOut = Math.max(free.fanOut ?? 1, parent ? 1 : rows.length);
    const entry = { ...free, owner: lane, task: id, since: Date.now(), heldAt, fanOut };
    await this.#deps.records.setPoolEntry(entry);
    return entry;
  }

  async #newEntry(workspace: string, repo: Repository): Promise<PoolEntry> {
    const key = randomUUID();
    return { key, top: await this.#deps.lanes.layout.lane(repo, key), workspace, repo, since: Date.now() };
  }

  #lanesLike(like: Pick<PoolEntry, 'workspace' | 'repo'>): Promise<PooledLane[]> {
    return this.#statusOf((entry) => groupOf(entry) === groupOf(like));
  }

  async #statusOf(isWanted: (entry: PoolEntry) => boolean): Promise<PooledLane[]> {
    const { ledger, records } = this.#deps;
    // Read the live tasks first, so that a task which counts as done is seen below with its final record.
    const inUse = tasksOf(ledger.live()).filter((task) => task.phase !== 'done');
    const stateOf = async (entry: PoolEntry, last: Task | undefined): Promise<LaneStatus['state']> => {
      if (this.#removing.has(entry)) return 'removing';
      if (entry.stuck || last?.failure?.code === 'collect_failed') return 'unsaved';
      if (entry.owner === undefined) return 'spare';
      if (inUse.some(({ lane }) => lane === entry.owner)) return 'busy';
      return (await this.#heldFor(entry)) ? 'held' : 'idle';
    };
    return Promise.all(
      records.poolEntries.filter(isWanted).map(async (entry) => {
        const last = entry.task === undefined ? undefined : (await ledger.findTask(entry.task))?.task;
        const usedAt = last?.endedAt ?? entry.since;
        const isSpare = entry.owner === undefined;
        // A damaged record must not hide the other lanes. Whoever takes this one finds out.
        const inventory = isSpare ? await records.inventoryOf(entry.top).catch(() => undefined) : undefined;
        return {
          entry,
          state: await stateOf(entry, last),
          owner: entry.owner,
          usedAt,
          usedByWorker: Boolean(last?.parent),
          fanOut: entry.fanOut,
          isSetUp: Boolean(this.#chores.get(entry.top)?.setup ?? (inventory?.setup && !inventory.building)),
        };
      }),
    );
  }
}

/** Two workspaces in one repository share no lanes, since each has its own `copy` and `setup`. */
function groupOf({ workspace, repo }: Pick<PoolEntry, 'workspace' | 'repo'>): string {
  return [workspace, repo.commonDir, repo.top, repo.prefix].join('\0');
}
