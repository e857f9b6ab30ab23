import { unlessAborted } from '../../util/timers.ts';
import type { Setup } from '../records.ts';

export type PlannedSetup = Pick<Setup, 'command' | 'start'>;

/** Whoever wants a lane that a chore is still at work in. */
export interface Taker {
  signal: AbortSignal;
  /** Asked if the chore is running a set-up. One that is of no use is stopped. */
  waitsFor?(setup: PlannedSetup): Promise<boolean>;
}

/** Background work in a lane that no task has. */
export class Chore {
  readonly done: Promise<void>;
  /** Present once it has begun a set-up. */
  setup: PlannedSetup | undefined;
  readonly #wanted = new AbortController();
  readonly #abandoned = new AbortController();

  constructor(work: (chore: Chore) => Promise<void>) {
    this.done = work(this);
  }

  /** Aborts when someone wants the lane. Work that is of no use to them should stop then. */
  get wanted(): AbortSignal {
    return this.#wanted.signal;
  }

  /** Aborts when whoever has taken the lane has no use for the work, or gives up waiting for it. */
  get abandoned(): AbortSignal {
    return this.#abandoned.signal;
  }

  /** Waits until the work has ended, however it does. */
  async handOver({ signal, waitsFor }: Taker): Promise<void> {
    this.#wanted.abort(new Error('the lane is wanted'));
    if (this.setup) {
      // A taker that cannot tell is about to fail, and needs no set-up either.
      const asking = Promise.resolve(waitsFor?.(this.setup)).catch(() => false);
      void asking.then((waits) => waits || this.#abandoned.abort(new Error('its set-up is of no use')));
    }
    const ended = this.done.catch(() => {});
    await unlessAborted(ended, signal).catch(async (reason) => {
      this.#abandoned.abort(reason);
      await ended;
      throw reason;
    });
  }
}
