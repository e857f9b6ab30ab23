/** Runs jobs that share a key one after another, in the order they were asked for. */
export class Locks {
  readonly #lastInLine = new Map<string, Promise<unknown>>();

  async hold<T>(key: string, job: () => Promise<T>): Promise<T> {
    const turn = (this.#lastInLine.get(key) ?? Promise.resolve()).then(job, job);
    this.#lastInLine.set(key, turn);
    try {
      return await turn;
    } finally {
      if (this.#lastInLine.get(key) === turn) this.#lastInLine.delete(key);
    }
  }
}
