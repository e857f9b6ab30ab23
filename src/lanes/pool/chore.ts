import { unlessAborted } from '../../util/timers.ts';

/** Whoever wants a lane that a chore is still at work in. */
export interface Taker {
  signal: AbortSignal;
  /** Called if it has to wait for a set-up. */
  onSetup?(): void;
}

/** Background work in a lane that no task has. */
export class Chore {
  readonly done: Promise<void>;
  isSettingUp = false;
  readonly #wanted = new AbortController();
  readonly #abandoned = new AbortController();

  constructor(work: (chore: Chore) => Promise<void>) {
    this.done = work(this);
  }

  /** Aborts when someone wants the lane. Work that is of no use to them should stop then. */
  get wanted(): AbortSignal {
    return this.#wanted.signal;
  }

  /** Aborts when someone who waited for the lane has given up. The work had become theirs, so it ends with them. */
  get abandoned(): AbortSignal {
    return this.#abandoned.signal;
  }

  /** Waits until the work has ended, however it does. */
  async handOver({ signal, onSetup }: Taker): Promise<void> {
    this.#wanted.abort(new Error('the lane is wanted'));
    if (this.isSettingUp) onSetup?.();
    const ended = this.done.catch(() => {});
    await unlessAborted(ended, signal).catch(async (reason) => {
      this.#abandoned.abort(reason);
      await ended;
      throw reason;
    });
  }
}
