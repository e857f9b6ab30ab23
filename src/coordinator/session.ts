import { createHash, randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import type { Manager } from '../delegation/manager.ts';
import { isWorkerOf } from '../model/coordination.ts';
import { isLive, type Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { briefingOf } from './reports.ts';

export interface CrewParts {
  config: Config;
  ledger: Ledger;
  manager: Manager;
}

/** One coordinator's dealings with its workers, for as long as its task runs. */
export class CrewState {
  readonly parts: CrewParts;
  readonly coordinator: Task;
  readonly token: string = randomBytes(32).toString('base64url');
  readonly #closing = new AbortController();
  readonly #inTurn = pLimit(1);
  readonly #outcomes = new Map<string, Promise<object>>();
  readonly #calls = new Map<string | number, AbortController>();
  #read = new Set<string>();
  #run = 0;
  #calledAt = 0;

  constructor(parts: CrewParts, coordinator: Task) {
    this.parts = parts;
    this.coordinator = coordinator;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  workers(): Promise<Task[]> {
    return this.parts.manager.workers.of(this.coordinator.id);
  }

  called(): void {
    this.#calledAt = Date.now();
  }

  /** Aborts when the client gives up on the call with this id. */
  waitOf(id: string | number): AbortSignal {
    const controller = new AbortController();
    this.#calls.set(id, controller);
    return controller.signal;
  }

  abandon(id: string | number | undefined): void {
    this.#calls.get(id ?? '')?.abort();
  }

  hasRead({ id }: Task): void {
    this.#read.add(id);
  }

  /**
   * For calls that change something: one at a time, and each once. A client numbers its calls afresh in each run, so a
   * replay is the same number with the same arguments in the same run. A call that was refused may be made again.
   */
  once(call: unknown, work: (key: string) => Promise<object>): Promise<object> {
    const digest = createHash('sha256')
      .update(JSON.stringify([this.#run, call]))
      .digest('hex')
      .slice(0, 16);
    const key = `call:${this.coordinator.id}:${digest}`;
    const known = this.#outcomes.get(key);
    if (known) return known;
    const outcome = this.#inTurn(() => {
      this.closed.throwIfAborted();
      return work(key);
    });
    this.#outcomes.set(key, outcome);
    outcome.catch(() => this.#outcomes.delete(key));
    return outcome;
  }

  activeAt(): number {
    const ends = this.#inLedger().map((task) => (isLive(task) ? Date.now() : (task.endedAt ?? 0)));
    return Math.max(this.#calledAt, ...ends);
  }

  /** Resolves when none of these workers is live, or when the signal aborts. By default, all of them. */
  settled(signal: AbortSignal, wanted: (task: Task) => boolean = () => true): Promise<void> {
    const { ledger } = this.parts;
    return new Promise((resolve) => {
      const look = (): void => {
        if (!signal.aborted && this.#inLedger().some((task) => isLive(task) && wanted(task))) return;
        ledger.off('change', look);
        signal.removeEventListener('abort', look);
        resolve();
      };
      ledger.on('change', look);
      signal.addEventListener('abort', look);
      look();
    });
  }

  async brief(): Promise<string | undefined> {
    const unread = (await this.workers()).filter((task) => !isLive(task) && !task.delivered);
    this.#run += 1;
    this.#read = new Set(unread.map(({ id }) => id));
    return unread.length > 0 ? briefingOf(unread) : undefined;
  }

  async confirm(): Promise<void> {
    // A call may outlast the run that made it, and may yet start a worker.
    await this.#inTurn(() => this.parts.manager.workers.markDelivered([...this.#read]));
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The task has ended.'));
    await this.#inTurn(() => {});
  }

  #inLedger(): Task[] {
    return tasksOf(this.parts.ledger.live()).filter((task) => isWorkerOf(this.coordinator, task));
  }
}
