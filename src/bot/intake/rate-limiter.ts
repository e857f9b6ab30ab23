const WINDOW_MS = 60_000;

/** Counts what each person sends in a minute. It is there for a script gone wrong, not for people. */
export class RateLimiter {
  readonly #perMinute: number;
  #counts = new Map<string, number>();
  #since = 0;

  constructor(perMinute: number) {
    this.#perMinute = perMinute;
  }

  /** `reached` comes once in a minute, so that a flood is not answered with a flood. */
  spend(person: string): 'within' | 'reached' | 'over' {
    if (Date.now() - this.#since >= WINDOW_MS) [this.#counts, this.#since] = [new Map(), Date.now()];
    const count = (this.#counts.get(person) ?? 0) + 1;
    this.#counts.set(person, count);
    return count <= this.#perMinute ? 'within' : count === this.#perMinute + 1 ? 'reached' : 'over';
  }
}
