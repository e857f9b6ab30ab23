import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Repository } from '../../git/repository.ts';
import type { Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { pause, unlessAborted } from '../../util/timers.ts';
import type { Lanes } from '../lanes.ts';
import type { LaneRecords, Slot } from '../records.ts';
import {
  makeSpare,
  type PreparedLane,
  prepare,
  type Revision,
  refreshIndex,
  UnsavedLane,
} from '../worktree/prepare.ts';
import { removeLane } from '../worktree/remove.ts';
import { choose, type LaneStatus, needsSpare, poolSize, surplus } from './policy.ts';

export type PooledLane = LaneStatus & { slot: Slot };

interface Deps {
  settings: Settings;
  lanes: Lanes;
  records: LaneRecords;
  ledger: Ledger;
}

/** Git compares the times of files in whole seconds. */
const INDEX_REFRESH_DELAY_MS = 1000;

/** Lends lanes to tasks. Whether a lane is in use is read from the tasks' records, so there is nothing to give back. */
export class Pool {
  readonly #deps: Deps;
  /** Makes looking at the lanes and taking one a single step. No git command runs under this lock. */
  readonly #exclusive = pLimit(1);
  readonly #removing = new Set<Slot>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Finds a lane for a task, and checks out `commit` in it. */
  async enter(task: Task, repo: Repository, commit: Revision, signal: AbortSignal): Promise<PreparedLane> {
    for (;;) {
      const slot = await this.#exclusive(() => this.#claim(task, repo));
      try {
        // `prepare` may have to wait for a spare's checkout, which this signal does not stop.
        return await unlessAborted(prepare(this.#deps.lanes.context(repo, signal), slot.key, commit), signal);
      } catch (error) {
        if (!(error instanceof UnsavedLane)) throw error;
        // Leave the unsaved files alone and try another lane. A new lane has nothing to save, so the loop ends.
        await this.#exclusive(() => this.#deps.records.setSlot({ ...slot, stuck: true }));
      }
    }
  }

  /** Whether the folder that a task ran in is still there, and has not gone to another thread. */
  holds({ lane, origin }: Task): boolean {
    const slot = this.#deps.records.slots.find(({ top }) => top === origin?.worktree);
    return slot?.owner === lane && !slot.stuck && !this.#removing.has(slot) && existsSync(slot.top);
  }

  all(): Promise<PooledLane[]> {
    return this.#exclusive(() => this.#statusOf(() => true));
  }

  async surplus(): Promise<PooledLane[]> {
    const all = await this.all();
    const groups = new Set(all.map(({ slot }) => groupOf(slot)));
    const within = (group: string): PooledLane[] => all.filter(({ slot }) => groupOf(slot) === group);
    return [...groups].flatMap((group) => surplus(within(group), this.#size));
  }

  /** Checks out a spare, if the workspace needs one. A task that takes the spare early waits for the checkout. */
  async addSpare(workspace: string, repo: Repository, commit: string, signal: AbortSignal): Promise<void> {
    const { lanes, records } = this.#deps;
    const slot = await this.#newSlot(workspace, repo);
    const isNeeded = await this.#exclusive(async () => {
      if (!needsSpare(await this.#lanesLike(slot), this.#size, Date.now())) return false;
      await records.setSlot(slot);
      return true;
    });
    if (!isNeeded) return;
    const context = lanes.context(repo, signal);
    await makeSpare(context, slot.top, commit);
    await pause(INDEX_REFRESH_DELAY_MS, signal);
    if (await this.#exclusive(() => records.slots.includes(slot))) await refreshIndex(context, slot.top);
  }

  /** Saves a lane's files and removes it. Resolves with `false` if a task has claimed it since it was listed. */
  async remove({ slot, state }: PooledLane, signal?: AbortSignal): Promise<boolean> {
    const mayGo = await this.#exclusive(async () => {
      const [now] = await this.#statusOf((other) => other === slot);
      return now?.state === state && state !== 'busy' && state !== 'removing' && this.#removing.add(slot);
    });
    if (!mayGo) return false;
    try {
      // With its folder and its repository both gone, only the record is left to remove.
      if (!existsSync(slot.top) && !existsSync(slot.repo.top)) await this.#deps.records.delete(slot.top);
      else await removeLane(this.#deps.lanes.context(slot.repo, signal), slot.top);
      return true;
    } finally {
      // A claim that is under way may have listed this lane, and must still see it as being removed.
      await this.#exclusive(() => this.#removing.delete(slot));
    }
  }

  get #size(): number {
    return poolSize(this.#deps.settings().limits.concurrent);
  }

  async #claim({ id, lane, workspace }: Task, repo: Repository): Promise<Slot> {
    const chosen = choose(await this.#lanesLike({ workspace: workspace.name, repo }), lane, this.#size, Date.now());
    const free = chosen?.slot ?? (await this.#newSlot(workspace.name, repo));
    const slot = { ...free, owner: lane, task: id, since: Date.now() };
    await this.#deps.records.setSlot(slot);
    return slot;
  }

  async #newSlot(workspace: string, repo: Repository): Promise<Slot> {
    const key = randomUUID();
    return { key, top: await this.#deps.lanes.layout.lane(repo, key), workspace, repo, since: Date.now() };
  }

  #lanesLike(like: Pick<Slot, 'workspace' | 'repo'>): Promise<PooledLane[]> {
    return this.#statusOf((slot) => groupOf(slot) === groupOf(like));
  }

  async #statusOf(isWanted: (slot: Slot) => boolean): Promise<PooledLane[]> {
    const { ledger, records } = this.#deps;
    // Read the live tasks first, so that a task which counts as done is seen below with its final record.
    const inUse = tasksOf(ledger.live()).filter((task) => task.phase !== 'done');
    const stateOf = (slot: Slot, last: Task | undefined): LaneStatus['state'] => {
      if (this.#removing.has(slot)) return 'removing';
      if (slot.stuck || last?.failure?.code === 'collect_failed') return 'unsaved';
      if (slot.owner === undefined) return 'spare';
      return inUse.some(({ lane }) => lane === slot.owner) ? 'busy' : 'idle';
    };
    return Promise.all(
      records.slots.filter(isWanted).map(async (slot) => {
        const last = slot.task === undefined ? undefined : (await ledger.findTask(slot.task))?.task;
        const usedAt = last?.endedAt ?? slot.since;
        return { slot, state: stateOf(slot, last), owner: slot.owner, usedAt, usedByWorker: Boolean(last?.parent) };
      }),
    );
  }
}

/** Two workspaces in one repository share no lanes, since each has its own `copy` and `setup`. */
function groupOf({ workspace, repo }: Pick<Slot, 'workspace' | 'repo'>): string {
  return [workspace, repo.commonDir, repo.top, repo.prefix].join('\0');
}
