import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Repository } from '../../git/repository.ts';
import type { Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Config } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { unlessAborted } from '../../util/timers.ts';
import { type Lanes, type PreparedLane, type Rescue, type Revision, UnsavedLane } from '../lanes.ts';
import { choose, lanesKept, needsSpare, type Standing, surplus } from './policy.ts';
import type { Slot, Table } from './table.ts';

export type Pooled = Standing & { slot: Slot };

/** Lends lanes to tasks. Whether one is in use is read from the tasks' records, so there is nothing to give back. */
export class Pool {
  readonly #lanes: Lanes;
  readonly #ledger: Ledger;
  readonly #table: Table;
  readonly #kept: number;
  /** Looking at the lanes and taking one is a single step. No git runs in it. */
  readonly #exclusive = pLimit(1);
  readonly #leaving = new Set<string>();

  constructor({ config, lanes, ledger }: { config: Config; lanes: Lanes; ledger: Ledger }, table: Table) {
    this.#lanes = lanes;
    this.#ledger = ledger;
    this.#table = table;
    this.#kept = lanesKept(config.limits.concurrent);
  }

  /** Finds a task a lane, and puts that at `commit`. */
  async enter(task: Task, repo: Repository, commit: Revision, signal: AbortSignal): Promise<PreparedLane> {
    for (;;) {
      const slot = await this.#exclusive(() => this.#claim(task, repo));
      try {
        // It may have to wait for a spare's checkout, which this signal does not stop.
        return await unlessAborted(this.#lanes.prepare(repo, slot.key, commit, signal), signal);
      } catch (error) {
        if (!(error instanceof UnsavedLane)) throw error;
        // What someone left there must neither be lost nor stop this task. A new lane ends the search.
        await this.#exclusive(() => this.#table.put({ ...slot, stuck: true }));
      }
    }
  }

  /** Whether the folder that a task ran in is still there, and has not gone to another thread. */
  holds({ lane, origin }: Task): boolean {
    const slot = this.#table.slots.find(({ top }) => top === origin?.worktree);
    return slot?.owner === lane && !slot.stuck && !this.#leaving.has(slot.key) && existsSync(slot.top);
  }

  all(): Promise<Pooled[]> {
    return this.#exclusive(() => this.#look(this.#table.slots));
  }

  async surplus(): Promise<Pooled[]> {
    const all = await this.all();
    const groups = new Set(all.map(({ slot }) => groupOf(slot)));
    const within = (group: string): Pooled[] => all.filter(({ slot }) => groupOf(slot) === group);
    return [...groups].flatMap((group) => surplus(within(group), this.#kept));
  }

  /** Enters a spare in the table, if the workspace needs one. A task that takes it early waits for its checkout. */
  reserveSpare(workspace: string, repo: Repository): Promise<Slot | undefined> {
    return this.#exclusive(async () => {
      if (!needsSpare(await this.#of(workspace, repo), this.#kept, Date.now())) return undefined;
      const slot = await this.#newSlot(workspace, repo);
      await this.#table.put(slot);
      return slot;
    });
  }

  /** Saves a lane and removes it. `undefined` if a task has come for it since it was looked at. */
  async remove({ slot, state }: Pooled, signal?: AbortSignal): Promise<Rescue | undefined> {
    const mayGo = await this.#exclusive(async () => {
      const [now] = await this.#look(this.#table.slots.filter((other) => other === slot));
      return now?.state === state && state !== 'busy' && state !== 'leaving' && this.#leaving.add(slot.key);
    });
    if (!mayGo) return undefined;
    try {
      // With its folder and its repository both gone, there is nothing left to save or to tidy.
      const isGone = !existsSync(slot.top) && !existsSync(slot.repo.top);
      const kept = isGone ? {} : await this.#lanes.remove(slot.repo, slot.top, signal);
      await this.#exclusive(() => this.#table.drop(slot));
      return kept;
    } finally {
      this.#leaving.delete(slot.key);
    }
  }

  async #claim({ id, lane, workspace }: Task, repo: Repository): Promise<Slot> {
    const chosen = choose(await this.#of(workspace.name, repo), lane, this.#kept, Date.now())?.slot;
    const slot = { ...(chosen ?? (await this.#newSlot(workspace.name, repo))), owner: lane, task: id };
    await this.#table.put({ ...slot, since: Date.now() });
    return slot;
  }

  async #newSlot(workspace: string, repo: Repository): Promise<Slot> {
    const key = randomUUID();
    return { key, top: await this.#lanes.pathOf(repo, key), workspace, repo, since: Date.now() };
  }

  #of(workspace: string, repo: Repository): Promise<Pooled[]> {
    return this.#look(this.#table.slots.filter((slot) => groupOf(slot) === groupOf({ workspace, repo })));
  }

  async #look(slots: readonly Slot[]): Promise<Pooled[]> {
    // Read first: a task that has settled by then is seen below as it ended.
    const inUse = tasksOf(this.#ledger.live()).filter((task) => task.phase !== 'done');
    const stateOf = (slot: Slot, last: Task | undefined): Standing['state'] => {
      if (this.#leaving.has(slot.key)) return 'leaving';
      if (slot.stuck || last?.failure?.code === 'collect_failed') return 'unsaved';
      if (slot.owner === undefined) return 'spare';
      return inUse.some(({ lane }) => lane === slot.owner) ? 'busy' : 'idle';
    };
    return Promise.all(
      slots.map(async (slot) => {
        const last = slot.task === undefined ? undefined : (await this.#ledger.findTask(slot.task))?.task;
        const usedAt = last?.endedAt ?? slot.since;
        return { slot, state: stateOf(slot, last), owner: slot.owner, usedAt, passing: last?.parent !== undefined };
      }),
    );
  }
}

/** Two workspaces in one repository share no lanes, since each has its own `copy` and `setup`. */
function groupOf({ workspace, repo }: Pick<Slot, 'workspace' | 'repo'>): string {
  return [workspace, repo.commonDir, repo.top, repo.prefix].join('\0');
}
