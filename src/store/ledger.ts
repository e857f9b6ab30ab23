import pLimit from 'p-limit';
import { z } from 'zod';
import type { Task } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import { isBusy, type Turn } from '../model/turn.ts';
import type { Records } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { Clock } from '../util/clock.ts';
import { messageOf } from '../util/strings.ts';
import { Archive } from './archive.ts';
import { unlessDamaged } from './damage.ts';
import { LedgerReader } from './reader.ts';
import { type Staged, Transaction } from './transaction.ts';
import type { Transition } from './transitions.ts';
import { TurnRecords } from './turn-records.ts';

/** The last stamp is stored with each change, in case the system's clock is set back before the next start. */
const CLOCK = { collection: 'meta', key: 'clock' };
/** A stored stamp that is further ahead than this came from a clock that was simply wrong, and is not followed. */
const LONGEST_CLOCK_STEP_MS = 2 * 86_400_000;
const REWRITE_MS = 5000;

/** A transaction that had to be on disk could not be stored, so none of it has happened. */
export class CommitFailed extends Error {}

/**
 * The record of all turns and their tasks. A turn is live, in memory and in the `live` collection, from any change until
 * nothing in it is under way and its board has shown that. Then it is filed in the archive. So a restart reads exactly
 * what is unfinished or unshown.
 */
export class Ledger extends LedgerReader {
  readonly #exclusive = pLimit(1);
  readonly #records: Records;
  readonly #stored: TurnRecords;
  readonly #log: Log;
  readonly #hasBoard: (thread: Thread) => boolean;
  readonly #listeners = new Set<(turn: Turn) => void>();
  /** The turns whose stored copy may differ from the one in memory, because a write failed. */
  readonly #stale = new Set<string>();
  #rewrite: NodeJS.Timeout | undefined;

  private constructor(records: Records, log: Log, hasBoard: (thread: Thread) => boolean) {
    super(new Map(), new Archive(records, log), new Clock());
    this.#records = records;
    this.#stored = new TurnRecords(records.collections, 'live', log);
    this.#log = log;
    this.#hasBoard = hasBoard;
  }

  /** The turns of a thread that has no board, such as a terminal's, are filed as soon as they have ended. */
  static async open(records: Records, log: Log, hasBoard: (thread: Thread) => boolean = () => true): Promise<Ledger> {
    const ledger = new Ledger(records, log, hasBoard);
    for await (const turn of ledger.#stored.all()) ledger.liveTurns.set(turn.id, turn);
    const stamp = await unlessDamaged(records.collections(CLOCK.collection, z.number()).get(CLOCK.key), log, () => 0);
    if (stamp && stamp < Date.now() + LONGEST_CLOCK_STEP_MS) ledger.clock.resumeAfter(stamp);
    for (const turn of ledger.live()) ledger.#fileIfBoardless(turn);
    return ledger;
  }

  /**
   * Reads, decides and writes with no other change in between. If `work` throws, nothing is changed. Transactions run one
   * at a time, so `work` must not be slow, and must not start another transaction.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.#exclusive(async () => {
      const staged: Staged = { turns: new Map(), scopes: [], mustPersist: false, afterCommit: [] };
      const result = await work(new Transaction(this.liveTurns, this.archive, this.clock, staged));
      await this.#commit(staged);
      return result;
    });
  }

  /** A transaction of one transition. */
  apply(id: string, transition: Transition): Promise<Task> {
    return this.transaction((tx) => tx.apply(id, transition));
  }

  /** Calls `listener` with each turn that changes, until the returned function is called. */
  subscribe(listener: (turn: Turn) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Takes note that a turn's board shows this revision. Resolves with whether that let the turn be filed. */
  markShown(id: string, revision: number): Promise<boolean> {
    return this.#exclusive(async () => {
      const turn = this.liveTurns.get(id);
      if (turn?.revision !== revision || isBusy(turn)) return false;
      await this.archive.file(turn);
      await this.#stored.delete(id);
      return this.liveTurns.delete(id);
    });
  }

  async close(): Promise<void> {
    await this.#exclusive(() => this.#rewriteStale());
    clearTimeout(this.#rewrite);
  }

  async #commit({ turns, scopes, mustPersist, afterCommit }: Staged): Promise<void> {
    try {
      const writes = [...scopes, ...(await this.#stored.writes(turns.values()))];
      if (writes.length > 0) await this.#records.setAll([...writes, { ...CLOCK, value: this.clock.lastStamp }]);
    } catch (cause) {
      this.#log.error({ turns: [...turns.keys()], error: messageOf(cause) }, 'could not store a turn');
      // A write that failed or timed out may still have landed, so the copy in memory is written over it either way.
      for (const id of turns.keys()) this.#stale.add(id);
      this.#rewriteLater();
      if (mustPersist) throw new CommitFailed(messageOf(cause), { cause });
    }
    for (const [id, turn] of turns) this.liveTurns.set(id, turn);
    for (const turn of turns.values()) this.#announce(turn);
    for (const action of afterCommit) action();
  }

  #announce(turn: Turn): void {
    // The change stands, so a listener that throws must neither fail the writer nor keep the news from the others.
    for (const listener of [...this.#listeners]) {
      try {
        listener(turn);
      } catch (error) {
        this.#log.error({ turn: turn.id, error: messageOf(error) }, 'could not announce a change');
      }
    }
    this.#fileIfBoardless(turn);
  }

  #fileIfBoardless({ id, thread, revision }: Turn): void {
    if (this.#hasBoard(thread)) return;
    this.markShown(id, revision).catch((error) =>
      this.#log.error({ turn: id, error: messageOf(error) }, 'could not file a turn'),
    );
  }

  #rewriteLater(): void {
    this.#rewrite ??= setTimeout(() => {
      this.#rewrite = undefined;
      void this.#exclusive(() => this.#rewriteStale());
    }, REWRITE_MS).unref();
  }

  /** The stale turns are written together, since one transaction may have changed several of them. */
  async #rewriteStale(): Promise<void> {
    const live = this.live().filter(({ id }) => this.#stale.has(id));
    try {
      if (live.length > 0) await this.#records.setAll(await this.#stored.writes(live));
      for (const id of this.#stale) if (!this.liveTurns.has(id)) await this.#stored.delete(id);
      this.#stale.clear();
    } catch {
      this.#rewriteLater();
    }
  }
}
