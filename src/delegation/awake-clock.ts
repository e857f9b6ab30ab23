/** A timer that is this late was not just delayed by a busy machine. */
const LATE_MS = 1500;

/** When the machine was asleep, as far as late timers tell. That time does not count as waiting. */
export class AwakeClock {
  #sleeps: { from: number; to: number }[] = [];
  #dueAt = Number.POSITIVE_INFINITY;

  /** The caller will look again in `ms`, or sooner. */
  expect(ms: number): void {
    this.#dueAt = Date.now() + ms;
    if (!Number.isFinite(ms)) this.#sleeps = [];
  }

  look(): void {
    if (Date.now() - this.#dueAt > LATE_MS) this.#sleeps.push({ from: this.#dueAt, to: Date.now() });
    this.#dueAt = Number.POSITIVE_INFINITY;
  }

  awakeSince(time: number): number {
    return this.#sleeps.reduce((ms, { from, to }) => ms - Math.max(0, to - Math.max(from, time)), Date.now() - time);
  }
}
