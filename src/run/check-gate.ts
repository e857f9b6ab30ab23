import { unlessAborted } from '../util/timers.ts';

interface RunningCheck {
  /** Never rejects. */
  ended: Promise<unknown>;
  overlapped: boolean;
}

/** Lets checks run side by side, tells which of them did, and can give one of them the machine to itself. */
export class CheckGate {
  readonly #running = new Set<RunningCheck>();
  /** Present while new checks must wait. Never rejects. */
  #closed: Promise<unknown> | undefined;

  /** Runs a check beside any others. `overlapped` says whether another one ran at any moment of it. */
  async together<T>(check: () => Promise<T>, signal: AbortSignal): Promise<{ result: T; overlapped: boolean }> {
    while (this.#closed) await unlessAborted(this.#closed, signal);
    for (const other of this.#running) other.overlapped = true;
    const result = check();
    const entry = { ended: Promise.allSettled([result]), overlapped: this.#running.size > 0 };
    this.#running.add(entry);
    try {
      return { result: await result, overlapped: entry.overlapped };
    } finally {
      this.#running.delete(entry);
    }
  }

  /** Runs a check while no other runs. The signal ends the wait, but does not stop a check that has begun. */
  async alone<T>(check: () => Promise<T>, signal: AbortSignal): Promise<T> {
    // New checks may still start during this first wait, or one slow check would hold up all of them.
    await this.#runningEnded(signal);
    while (this.#closed) await unlessAborted(this.#closed, signal);
    const result = this.#runningEnded(signal).then(check);
    this.#closed = Promise.allSettled([result]).then(() => {
      this.#closed = undefined;
    });
    return result;
  }

  #runningEnded(signal: AbortSignal): Promise<unknown> {
    return unlessAborted(Promise.all([...this.#running].map(({ ended }) => ended)), signal);
  }
}
