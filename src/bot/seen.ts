import { z } from 'zod';
import { messageOf } from '../model/text.ts';
import type { Collection, Collections, Log } from '../ports/host.ts';

/** Slack's last retry comes a day late. */
const KEPT_MS = 7 * 86_400_000;
const PRUNE_EVERY = 200;
const REMEMBERED = 1000;

/** The messages and clicks that have been dealt with, other than admitted requests, which the ledger knows. */
export class Seen {
  readonly #records: Collection<number>;
  readonly #log: Log;
  /** `cancel` has to work, once, even when the store does not. */
  readonly #recent = new Set<string>();
  #marks = 0;

  constructor(collections: Collections, log: Log) {
    this.#records = collections('seen', z.number());
    this.#log = log;
  }

  async has(key: string): Promise<boolean> {
    return this.#recent.has(key) || (await this.#records.get(key).catch(() => undefined)) !== undefined;
  }

  async mark(key: string): Promise<void> {
    const [oldest = ''] = this.#recent.add(key);
    if (this.#recent.size > REMEMBERED) this.#recent.delete(oldest);
    try {
      await this.#records.set(key, Date.now());
      if (this.#marks++ % PRUNE_EVERY === 0) await this.#prune();
    } catch (error) {
      this.#log.error({ error: messageOf(error) }, 'could not record a message as seen');
    }
  }

  async #prune(): Promise<void> {
    let budget = 2 * PRUNE_EVERY;
    for await (const [key, at] of this.#records.entries()) {
      if (at > Date.now() - KEPT_MS) continue;
      await this.#records.delete(key);
      if (--budget === 0) return;
    }
  }
}
