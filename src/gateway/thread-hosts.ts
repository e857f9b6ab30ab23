import { z } from 'zod';
import type { Collection, Collections } from '../ports/collections.ts';
import { RECORDS_KEPT_MS } from '../ports/relay.ts';

/**
 * The host of each thread, by scope. A thread stays on its first host, since its lanes and artifacts are there.
 * All are kept in memory too, because a host that is asleep when the server loses them cannot report its own.
 */
export class ThreadHosts {
  readonly #records: Collection<string>;
  readonly #known = new Map<string, { host: string; writtenAt: number }>();

  private constructor(collections: Collections) {
    this.#records = collections('threads', z.string());
  }

  static async open(collections: Collections): Promise<ThreadHosts> {
    const threads = new ThreadHosts(collections);
    for await (const [scope, host] of threads.#records.entries())
      threads.#known.set(scope, { host, writtenAt: Date.now() });
    return threads;
  }

  get(scope: string): string | undefined {
    return this.#known.get(scope)?.host;
  }

  set(scope: string, host: string): Promise<void> {
    this.#known.set(scope, { host, writtenAt: Date.now() });
    return this.#records.set(scope, host);
  }

  /** Takes a host's word for the threads that are no other's, which also renews their records. */
  async learn(host: string, scopes: readonly string[]): Promise<void> {
    const own = scopes.filter((scope) => (this.get(scope) ?? host) === host);
    await Promise.all(own.map((scope) => this.set(scope, host)));
    // The server prunes its records by itself, and this keeps the memory in step.
    for (const [scope, { writtenAt }] of this.#known)
      if (Date.now() - writtenAt > RECORDS_KEPT_MS) this.#known.delete(scope);
  }

  async forget(name: string): Promise<void> {
    const scopes = [...this.#known].filter(([, { host }]) => host === name).map(([scope]) => scope);
    for (const scope of scopes) this.#known.delete(scope);
    await Promise.all(scopes.map((scope) => this.#records.delete(scope)));
  }

  async rewrite(): Promise<void> {
    await Promise.all([...this.#known].map(([scope, { host }]) => this.#records.set(scope, host)));
  }
}
