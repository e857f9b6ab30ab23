import type { Clock } from '../util/clock.ts';

/** A tick that is this late means that the machine slept, and was not merely busy. */
const LATE_MS = 1500;

/** Measures time without the periods in which the machine slept, which it recognises by a timer that fires late. */
export class AwakeClock {
  readonly #clock: Clock;
  #sleeps: { from: number; to: number }[] = [];
  #dueAt = Number.POSITIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The caller will call `tick` in `ms`, or sooner. With no tick to come, nothing is waiting, and past sleeps are forgotten. */
  expectTick(ms: number): void {
    this.#dueAt = this.#clock.now() + ms;
    if (!Number.isFinite(ms)) this.#sleeps = [];
  }

  tick(): void {
    if (this.#clock.now() - this.#dueAt > LATE_MS) this.#sleeps.push({ from: this.#dueAt, to: this.#clock.now() });
    this.#dueAt = Number.POSITIVE_INFINITY;
  }

  awakeSince(time: number): number {
    return this.#sleeps.reduce(
      (ms, { from, to }) => ms - Math.max(0, to - Math.max(from, time)),
      this.#clock.now() - time,
    );
  }
}
