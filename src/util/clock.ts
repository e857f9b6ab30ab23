/**
 * The time of day, except that it never goes back. When the system's clock is set back, this one goes on from where it
 * was, so that the order of events and the time between them stay true.
 */
export class Clock {
  #last = 0;
  #ahead = 0;
  lastStamp = 0;

  now(): number {
    this.#ahead = Math.max(this.#ahead, this.#last - Date.now());
    this.#last = Date.now() + this.#ahead;
    return this.#last;
  }

  /** A time that is never the same twice, so that it also tells which of two events came first. */
  stamp(): number {
    this.lastStamp = Math.max(this.now(), this.lastStamp + 1);
    return this.lastStamp;
  }

  /** Goes on from a stamp that an earlier process gave out. */
  resumeAfter(stamp: number): void {
    this.#last = stamp;
    this.lastStamp = stamp;
  }
}
