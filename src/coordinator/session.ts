import { createHash, randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import type { Workers } from '../delegation/workers.ts';
import { isWorkerOf } from '../model/coordination.ts';
import { isLive, type Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { Ledger } from '../store/ledger.ts';
import { briefingOf } from './reports.ts';

/** What one coordinator's tool calls share: its token, its workers, and which results it has read. */
export class WorkerSession {
  readonly coordinator: Task;
  readonly token: string = randomBytes(32).toString('base64url');
  readonly #ledger: Ledger;
  readonly #workers: Workers;
  readonly #closing = new AbortController();
  readonly #oneAtATime = pLimit(1);
  readonly #outcomes = new Map<string, Promise<object>>();
  readonly #calls = new Map<string | number, AbortController>();
  #read = new Set<string>();
  #prompts = 0;
  #calledAt = 0;

  constructor(coordinator: Task, ledger: Ledger, workers: Workers) {
    this.coordinator = coordinator;
    this.#ledger = ledger;
    this.#workers = workers;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  workers(): Promise<Task[]> {
    return this.#workers.of(this.coordinator.id);
  }

  noteCall(): void {
    this.#calledAt = this.#ledger.clock.now();
  }

  /** Aborts when the client gives up on the call with this id. */
  signalOfCall(id: string | number): AbortSignal {
    const controller = new AbortController();
    this.#calls.set(id, controller);
    return controller.signal;
  }

  cancelCall(id: string | number): void {
    this.#calls.get(id)?.abort();
  }

  markRead({ id }: Task): void {
    this.#read.add(id);
  }

  /**
   * For calls that change something: one at a time, and each once. A client numbers its calls afresh for each
   * prompt, so a replay is the same number with the same arguments in the same prompt. A call that was refused may be made again.
   */
  once(call: unknown, work: (key: string) => Promise<object>): Promise<object> {
    const digest = createHash('sha256')
      .update(JSON.stringify([this.#prompts, call]))
      .digest('hex')
      .slice(0, 16);
    const key = `call:${this.coordinator.id}:${digest}`;
    const known = this.#outcomes.get(key);
    if (known) return known;
    const outcome = this.#oneAtATime(() => {
      this.closed.throwIfAborted();
      return work(key);
    });
    this.#outcomes.set(key, outcome);
    outcome.catch(() => this.#outcomes.delete(key));
    return outcome;
  }

  idleMs(): number {
    const ends = this.#liveTurnWorkers().map((task) => (isLive(task) ? this.#ledger.clock.now() : (task.endedAt ?? 0)));
    return this.#ledger.clock.now() - Math.max(this.#calledAt, ...ends);
  }

  /** Resolves when none of these workers is live, or when the signal aborts. By default, all of them. */
  settled(signal: AbortSignal, wanted: (task: Task) => boolean = () => true): Promise<void> {
    return new Promise((resolve) => {
      const look = (): void => {
        if (!signal.aborted && this.#liveTurnWorkers().some((task) => isLive(task) && wanted(task))) return;
        unsubscribe();
        signal.removeEventListener('abort', look);
        resolve();
      };
      const unsubscribe = this.#ledger.subscribe(look);
      signal.addEventListener('abort', look);
      look();
    });
  }

  async beginPrompt(): Promise<string | undefined> {
    const unread = (await this.workers()).filter((task) => !isLive(task) && !task.resultRead);
    this.#prompts += 1;
    this.#read = new Set(unread.map(({ id }) => id));
    return unread.length > 0 ? briefingOf(unread) : undefined;
  }

  async confirmRead(): Promise<void> {
    // This waits for calls that are under way, since one may outlast its prompt and still start a worker.
    await this.#oneAtATime(() => this.#workers.markResultsRead([...this.#read]));
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The task has ended.'));
    await this.#oneAtATime(() => {});
  }

  #liveTurnWorkers(): Task[] {
    return tasksOf(this.#ledger.live()).filter((task) => isWorkerOf(task, this.coordinator));
  }
}
