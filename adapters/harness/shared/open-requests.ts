/** The requests that a CLI has made and still waits on, each of which it may withdraw. */
export class OpenRequests<Id> {
  readonly #open = new Map<Id, AbortController>();
  #isClosed = false;

  get size(): number {
    return this.#open.size;
  }

  /** False for a repeat of an open request, and for every request after `close`. Neither gets a reply. */
  accepts(id: Id): boolean {
    return !this.#isClosed && !this.#open.has(id);
  }

  /** Keeps the request open until `decide` has a reply. Resolves with `undefined` if it was withdrawn meanwhile. */
  async answer<T>(id: Id, decide: (withdrawn: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const withdrawal = new AbortController();
    this.#open.set(id, withdrawal);
    const reply = await decide(withdrawal.signal);
    if (withdrawal.signal.aborted) return undefined;
    this.#open.delete(id);
    return reply;
  }

  withdraw(id: Id): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }

  /** Call it once no reply could reach the CLI, so that nobody is asked for one. */
  close(): void {
    this.#isClosed = true;
    for (const id of this.#open.keys()) this.withdraw(id);
  }
}
