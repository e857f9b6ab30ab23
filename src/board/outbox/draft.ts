import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Thread } from '../../model/thread.ts';
import type { View } from '../../model/view.ts';

/** Stored before a message is posted, so a record without `messageId` means that the post may or may not have arrived. */
export const Posted = z.object({
  messageId: z.string().optional(),
  attached: z.array(z.string()),
  reposts: z.number(),
  /** The message shows its final view, and is never edited again. */
  ended: z.boolean().optional(),
});
export type Posted = z.infer<typeof Posted>;

const MAX_REPOSTS = 3;

/** The delivery state of one chat message: the view that it should show, and the view that it does show. */
export class Draft {
  readonly thread: Thread;
  readonly key: string;
  readonly createdAt = performance.now();
  record: Posted | undefined;
  delivery: Promise<boolean> | undefined;
  /** No view will follow the wanted one. */
  isFinal = false;
  sentAt = Number.NEGATIVE_INFINITY;
  #wanted: View;
  #attempted: View;
  #shown: View | undefined;
  #givenUp = false;
  /** Counts of urgent views: so far, at the last attempt, and at the last attempt that arrived. */
  readonly #urgentViews = { wanted: 0, attempted: 0, shown: 0 };

  constructor(thread: Thread, key: string, view: View) {
    this.thread = thread;
    this.key = key;
    this.#wanted = view;
    this.#attempted = view;
  }

  /** Whether there is a view to send. A message that keeps failing is tried again only for an urgent view. */
  get needsSending(): boolean {
    const isHopeless = this.#givenUp || (this.record?.reposts ?? 0) > MAX_REPOSTS;
    return (this.urgent || !isHopeless) && !isDeepStrictEqual(this.#wanted, this.#shown);
  }

  get urgent(): boolean {
    return this.#urgentViews.wanted > this.#urgentViews.shown;
  }

  /** The tag by which `Chat.find` knows the message. A repost needs a new one, since the old message may still exist. */
  get tag(): string {
    return this.record?.reposts ? `${this.key}#${this.record.reposts}` : this.key;
  }

  replace(view: View, urgent: boolean): void {
    this.#wanted = view;
    if (urgent) this.#urgentViews.wanted += 1;
  }

  /** Returns the newest view, for a call that is about to be made. */
  beginAttempt(): View {
    this.#attempted = this.#wanted;
    this.#urgentViews.attempted = this.#urgentViews.wanted;
    this.sentAt = performance.now();
    return this.#attempted;
  }

  giveUp(): void {
    this.#givenUp = true;
    this.#urgentViews.shown = this.#urgentViews.wanted;
  }

  /** Records that the last attempt arrived, and returns its view. */
  markDelivered(): View {
    this.#givenUp = false;
    this.#shown = this.#attempted;
    this.#urgentViews.shown = this.#urgentViews.attempted;
    return this.#shown;
  }
}
