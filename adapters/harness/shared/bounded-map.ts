/** A map that drops its oldest entries, so that no output of a CLI can make it grow without limit. */
export class BoundedMap<Value extends object | string | number> {
  readonly #entries = new Map<string, { value: Value; chars: number }>();
  readonly #maxEntries: number;
  readonly #maxChars: number;
  #chars = 0;

  /** `maxChars` limits the size of all values together, as JSON. */
  constructor(maxEntries: number, maxChars: number = Number.POSITIVE_INFINITY) {
    this.#maxEntries = maxEntries;
    this.#maxChars = maxChars;
  }

  get(key: string): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  set(key: string, value: Value): void {
    this.delete(key);
    const chars = JSON.stringify(value).length;
    this.#entries.set(key, { value, chars });
    this.#chars += chars;
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.#maxEntries && this.#chars <= this.#maxChars) break;
      this.delete(oldest);
    }
  }

  delete(key: string): void {
    this.#chars -= this.#entries.get(key)?.chars ?? 0;
    this.#entries.delete(key);
  }
}
