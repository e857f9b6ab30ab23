import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Thread } from '../../model/thread.ts';
import type { View } from '../../model/view.ts';

/** Written before the post. So one without a `messageId` may or may not have arrived. */
export const Posted = z.object({
  messageId: z.string().optional(),
  attached: z.array(z.string()),
  reposts: z.number(),
  /** It shows its last view, and is never edited again. */
  ended: z.boolean().optional(),
});
export type Posted = z.infer<typeof Posted>;

const MOST_REPOSTS = 3;

/** One message on its way: the view that it should show, and the one that it does. */
export class Draft {
  readonly thread: Thread;
  readonly key: string;
  readonly bornAt = performance.now();
  record: Posted | undefined;
  delivery: Promise<boolean> | undefined;
  /** The view that it should show is its last. */
  last = false;
  sentAt = Number.NEGATIVE_INFINITY;
  #wanted: View;
  #taken: View;
  #shown: View | undefined;
  #givenUp = false;
  /** Counts of urgent views: so far, at the last attempt, and at the last attempt that arrived. */
  readonly #urgencies = { wanted: 0, taken: 0, shown: 0 };

  constructor(thread: Thread, key: string, view: View) {
    this.thread = thread;
    this.key = key;
    this.#wanted = view;
    this.#taken = view;
  }

  /** A message that keeps failing is tried again only for an urgent view. */
  get due(): boolean {
    const isHopeless = this.#givenUp || (this.record?.reposts ?? 0) > MOST_REPOSTS;
    return (this.urgent || !isHopeless) && !isDeepStrictEqual(this.#wanted, this.#shown);
  }

  get urgent(): boolean {
    return this.#urgencies.wanted > this.#urgencies.shown;
  }

  /** A message that cannot be edited may still be there, so its successor needs a tag of its own. */
  get tag(): string {
    return this.record?.reposts ? `${this.key}#${this.record.reposts}` : this.key;
  }

  replace(view: View, urgent: boolean): void {
    this.#wanted = view;
    if (urgent) this.#urgencies.wanted += 1;
  }

  /** The view to send now. */
  take(): View {
    this.#taken = this.#wanted;
    this.#urgencies.taken = this.#urgencies.wanted;
    this.sentAt = performance.now();
    return this.#taken;
  }

  giveUp(): void {
    this.#givenUp = true;
    this.#urgencies.shown = this.#urgencies.wanted;
  }

  /** Notes that the view last taken has arrived, and returns it. */
  delivered(): View {
    this.#givenUp = false;
    this.#shown = this.#taken;
    this.#urgencies.shown = this.#urgencies.taken;
    return this.#shown;
  }
}
