import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Child, Exit } from '../../../src/ports/harness.ts';
import { readLines } from '../../../src/process/read.ts';

/**
 * Ends a run: it keeps the first reason to stop, lets the CLI wind down, and gives up waiting for it after a time.
 * It never kills anything. The host stops whatever is left of the process tree.
 */
export class Stopper {
  isStopped = false;
  /** Missing if the run stopped because its work was done. */
  failure: TaskFailure | undefined;
  readonly #cancelled: AbortSignal;
  readonly #windDown: () => number;
  readonly #givenUp = new AbortController();
  #isOver = false;
  #timer: NodeJS.Timeout | undefined;

  /** `windDown` tells the CLI to stop, if its protocol can, and returns how many milliseconds to wait for that. */
  constructor(cancelled: AbortSignal, windDown: () => number) {
    this.#cancelled = cancelled;
    this.#windDown = windDown;
  }

  /** Only the first call counts, because later failures are consequences of the first. */
  stop(failure?: TaskFailure): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.failure = failure;
    this.giveUpIn(this.#windDown());
  }

  /** Replaces any earlier time limit. `undefined` lifts it. */
  giveUpIn(ms: number | undefined): void {
    clearTimeout(this.#timer);
    if (ms !== undefined && !this.#isOver) this.#timer = setTimeout(() => this.#givenUp.abort(), ms);
  }

  /** Resolves with the child's exit, or with `undefined` on giving up, after which `onLine` is not called again. */
  read(child: Child, onLine: (line: string) => void): Promise<Exit | undefined> {
    return this.wait((givenUp) => readLines(child, givenUp, (line) => givenUp.aborted || onLine(line)));
  }

  /** Waits for `work`, and meanwhile turns a cancel into a stop. `work` has to reject when `givenUp` aborts. */
  async wait<T>(work: (givenUp: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const cancel = (): void => this.stop({ code: 'cancelled' });
    this.#cancelled.addEventListener('abort', cancel);
    try {
      return await work(this.#givenUp.signal);
    } catch (error) {
      if (error !== this.#givenUp.signal.reason) throw error;
      return undefined;
    } finally {
      this.#isOver = true;
      this.#cancelled.removeEventListener('abort', cancel);
      clearTimeout(this.#timer);
    }
  }
}
