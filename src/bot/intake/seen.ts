import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Log } from '../../ports/log.ts';
import { messageOf } from '../../util/strings.ts';

/** Well beyond Slack's last redelivery, which comes a day after the event. */
export const SEEN_KEPT_MS = 7 * 86_400_000;
const PRUNE_EVERY = 1000;
const PRUNE_AFTER_MS = 60_000;
const KEPT_IN_MEMORY = 1000;

/** The messages and clicks that have been dealt with, other than admitted requests, which the ledger knows. */
export class SeenInputs {
  readonly #records: Collection<number>;
  readonly #log: Log;
  /** The newest keys are also kept in memory, so that a `cancel` acts exactly once even while the store is failing. */
  readonly #recent = new Set<string>();
  #marks = 0;

  constructor(collections: Collections, log: Log) {
    this.#records = collections('seen', z.number());
    this.#log = log;
  }

  async has(key: string): Promise<boolean> {
    return this.#recent.has(key) || (await this.timeOf(key)) !== undefined;
  }

  timeOf(key: string): Promise<number | undefined> {
    return this.#records.get(key).catch(() => undefined);
  }

  async mark(key: string, at: number = Date.now()): Promise<void> {
    const [oldest = ''] = this.#recent.add(key);
    if (this.#recent.size > KEPT_IN_MEMORY) this.#recent.delete(oldest);
    try {
      await this.#records.set(key, at);
      if (this.#marks++ % PRUNE_EVERY === 0) this.#pruneSoon();
    } catch (error) {
      this.#log.error({ error: messageOf(error) }, 'could not record a message as seen');
    }
  }

  async markIfNew(key: string): Promise<boolean> {
    const isNew = !(await this.has(key));
    if (isNew) await this.mark(key);
    return isNew;
  }

  #pruneSoon(): void {
    const prune = async (): Promise<void> => {
      let read = 0;
      for await (const [key, at] of this.#records.entries()) {
        if (at < Date.now() - SEEN_KEPT_MS) await this.#records.delete(key);
        // SQLite is synchronous, so yield to the event loop now and then.
        if (++read % 50 === 0) await setImmediate();
      }
    };
    // A failure is ignored, because the next pruning covers the same records.
    setTimeout(() => void prune().catch(() => {}), PRUNE_AFTER_MS).unref();
  }
}
