import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Thread } from '../../model/thread.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Log } from '../../ports/log.ts';
import { messageOf } from '../../util/strings.ts';

/** Slack's last retry comes a day late. */
const KEPT_MS = 7 * 86_400_000;
const PRUNE_EVERY = 1000;
const PRUNE_AFTER_MS = 60_000;
const REMEMBERED = 1000;

/** The messages and clicks that have been dealt with, other than admitted requests, which the ledger knows. */
export class SeenInputs {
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
    return this.#recent.has(key) || (await this.timeOf(key)) !== undefined;
  }

  timeOf(key: string): Promise<number | undefined> {
    return this.#records.get(key).catch(() => undefined);
  }

  async mark(key: string, at: number = Date.now()): Promise<void> {
    const [oldest = ''] = this.#recent.add(key);
    if (this.#recent.size > REMEMBERED) this.#recent.delete(oldest);
    try {
      await this.#records.set(key, at);
      if (this.#marks++ % PRUNE_EVERY === 0) this.#pruneSoon();
    } catch (error) {
      this.#log.error({ error: messageOf(error) }, 'could not record a message as seen');
    }
  }

  #pruneSoon(): void {
    const prune = async (): Promise<void> => {
      let read = 0;
      for await (const [key, at] of this.#records.entries()) {
        if (at < Date.now() - KEPT_MS) await this.#records.delete(key);
        // SQLite answers at once, so without this nothing else would get a turn.
        if (++read % 50 === 0) await setImmediate();
      }
    };
    // What is not pruned now is pruned next time.
    setTimeout(() => void prune().catch(() => {}), PRUNE_AFTER_MS).unref();
  }
}

/** Names a message or a click, the same each time that it is delivered. */
export function keyOf({ platform, channel }: Thread, id: string): string {
  return `${platform}:${channel}:${id}`;
}
