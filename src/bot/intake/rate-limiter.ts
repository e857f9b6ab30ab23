const WINDOW_MS = 60_000;

/** Counts what each person sends in a minute. It guards against a runaway script, not against people. */
export class RateLimiter {
  #counts = new Map<string, number>();
  #since = 0;

  /** Returns `reached` only for the first input over the limit, so that a flood is not answered with a flood. */
  count(person: string, perMinute: number): 'within' | 'reached' | 'over' {
    if (performance.now() - this.#since >= WINDOW_MS) [this.#counts, this.#since] = [new Map(), performance.now()];
    const count = (this.#counts.get(person) ?? 0) + 1;
    this.#counts.set(person, count);
    return count <= perMinute ? 'within' : count === perMinute + 1 ? 'reached' : 'over';
  }
}
