/** A timer that can be moved or called off until it has passed. */
export class Deadline {
  readonly passed: Promise<undefined>;
  #pass = (): void => {};
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    this.passed = new Promise((resolve) => {
      this.#pass = (): void => resolve(undefined);
    });
  }

  set(ms: number): void {
    this.clear();
    this.#timer = setTimeout(this.#pass, ms);
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
