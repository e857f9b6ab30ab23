import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import { type Scope, type ThreadState, withTurn } from '../model/scope.ts';
import { dayOf, type Spend } from '../model/spend.ts';
import type { Task } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { isBusy, Turn, withTask } from '../model/turn.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { messageOf } from '../util/strings.ts';
import { Archive } from './archive.ts';
import { DamagedRecord } from './damage.ts';

const REWRITE_MS = 5000;

export interface Found {
  turn: Turn;
  task: Task;
}

/**
 * The truth about turns. A turn is live, in memory and in the `live` collection, from any change until its board has
 * shown that change and nothing in it is under way. So a restart reads exactly what is unfinished or unshown.
 *
 * Read, decide and write inside `exclusive`. It is not re-entrant, and nothing slow may happen in it.
 */
export class Ledger extends EventEmitter<{ change: [Turn] }> {
  readonly exclusive: <T>(work: () => Promise<T>) => Promise<T> = pLimit(1);
  readonly #live = new Map<string, Turn>();
  readonly #stored: Collection<Turn>;
  readonly #archive: Archive;
  readonly #log: Log;
  /** Turns whose stored copy may differ from the one in memory. */
  readonly #stale = new Set<string>();
  #rewrite: NodeJS.Timeout | undefined;
  #lastStamp = 0;

  private constructor(collections: Collections, log: Log) {
    super();
    this.#stored = collections('live', Turn);
    this.#archive = new Archive(collections, log);
    this.#log = log;
  }

  static async open(collections: Collections, log: Log): Promise<Ledger> {
    const ledger = new Ledger(collections, log);
    for await (const [id, turn] of ledger.#stored.entries()) ledger.#live.set(id, turn);
    return ledger;
  }

  /** The time, never the same twice, so that it also tells which of two events came first. */
  stamp(): number {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    return this.#lastStamp;
  }

  live(): Turn[] {
    return [...this.#live.values()];
  }

  liveTurn(id: string): Turn | undefined {
    return this.#live.get(id);
  }

  async findTask(id: string): Promise<Found | undefined> {
    const turn = await this.#find('task', id, ({ tasks }) => tasks.some((task) => task.id === id));
    const task = turn?.tasks.find((other) => other.id === id);
    return turn && task && { turn, task };
  }

  findRequest(key: string): Promise<Turn | undefined> {
    return this.#find('request', key, ({ requests }) => requests.some((request) => request.key === key));
  }

  async thread(thread: Thread): Promise<ThreadState> {
    const live = this.live().filter((turn) => scopeOf(turn.thread) === scopeOf(thread));
    const scope = live.reduce(withTurn, await this.#archive.scope(thread));
    const turns = await Promise.all(scope.turns.map(({ id }) => this.#turn(id)));
    return { thread, scope, turns: turns.filter((turn) => turn !== undefined) };
  }

  /** The live turns, then the filed ones, each newest first. With `pending`, only filed ones that have such an artifact. */
  async *turns(which: 'all' | 'pending'): AsyncIterable<Turn> {
    const live = new Map(this.#live);
    yield* [...live.values()].sort((a, b) => b.startedAt - a.startedAt);
    for await (const turn of this.#archive.turns(which)) if (!live.has(turn.id)) yield turn;
  }

  spendToday(): Promise<Spend> {
    const now = Date.now();
    return this.#archive.spend(dayOf(now), this.live(), now);
  }

  async changeScope(thread: Thread, change: Partial<Scope>): Promise<void> {
    await this.#archive.setScope(thread, { ...(await this.#archive.scope(thread)), ...change });
  }

  /** For a change that allows something to happen. If it cannot be stored, this rejects and nothing has changed. */
  async commit(turn: Turn): Promise<void> {
    const next = { ...turn, revision: turn.revision + 1 };
    await this.#store(next);
    this.#publish(next);
  }

  /** For a change that has happened already. If it cannot be stored, it holds in memory until it can. */
  async report(turn: Turn): Promise<void> {
    const next = { ...turn, revision: turn.revision + 1 };
    await this.#store(next).catch(() => undefined);
    this.#publish(next);
  }

  /** Changes one task as it is now, whichever turn holds it. Call it inside `exclusive`. */
  async amend(id: string, how: 'commit' | 'report', change: (task: Task) => Task): Promise<Task> {
    const found = await this.findTask(id);
    if (!found) throw new Error(`task ${id} is not on record`);
    const task = change(found.task);
    await this[how](withTask(found.turn, task));
    return task;
  }

  /** Files a turn whose board shows this revision, unless it has changed since. Resolves with whether it did. */
  retire(id: string, revision: number): Promise<boolean> {
    return this.exclusive(async () => {
      const turn = this.#live.get(id);
      if (turn?.revision !== revision || isBusy(turn)) return false;
      await this.#archive.file(turn);
      await this.#stored.delete(id);
      return this.#live.delete(id);
    });
  }

  async close(): Promise<void> {
    await this.exclusive(() => this.#rewriteStale());
    clearTimeout(this.#rewrite);
  }

  async #turn(id: string): Promise<Turn | undefined> {
    return this.#live.get(id) ?? this.#archive.turn(id);
  }

  async #find(kind: 'task' | 'request', key: string, holds: (turn: Turn) => boolean): Promise<Turn | undefined> {
    const live = this.live().find(holds);
    if (live) return live;
    const id = await this.#archive.turnIdOf(kind, key);
    if (id === undefined) return undefined;
    const turn = await this.#turn(id);
    // Otherwise a replay would look like a new request, and run again.
    if (!turn && kind === 'request') throw new DamagedRecord(`the record of turn ${id} is damaged`);
    return turn;
  }

  #publish(turn: Turn): void {
    this.#live.set(turn.id, turn);
    // The change stands, so one listener's failure must neither reach the writer nor keep the news from the others.
    for (const listener of this.rawListeners('change')) {
      try {
        listener(turn);
      } catch (error) {
        this.#log.error({ turn: turn.id, error: messageOf(error) }, 'could not announce a change');
      }
    }
  }

  async #store(turn: Turn): Promise<void> {
    try {
      await this.#stored.set(turn.id, turn);
    } catch (error) {
      // A write that failed or timed out may still have landed, so memory is written over it either way.
      this.#log.error({ turn: turn.id, error: messageOf(error) }, 'could not store a turn');
      this.#stale.add(turn.id);
      this.#rewriteLater();
      throw error;
    }
  }

  #rewriteLater(): void {
    this.#rewrite ??= setTimeout(() => {
      this.#rewrite = undefined;
      void this.exclusive(() => this.#rewriteStale());
    }, REWRITE_MS).unref();
  }

  async #rewriteStale(): Promise<void> {
    try {
      for (const id of this.#stale) {
        const turn = this.#live.get(id);
        await (turn ? this.#stored.set(id, turn) : this.#stored.delete(id));
        this.#stale.delete(id);
      }
    } catch {
      this.#rewriteLater();
    }
  }
}
