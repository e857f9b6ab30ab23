import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Thread } from '../../model/thread.ts';
import type { View } from '../../model/view.ts';

/** Written before the post. So one without a `messageId` may or may not have arrived. */
export const Posted = z.object({
  messageId: z.string().optional(),
  attached: z.array(z.string()),
  reposts: z.number(),
});
export type Posted = z.infer<typeof Posted>;

/** One message on its way: the view that it should show, and the one that it does. */
export class Draft {
  readonly thread: Thread;
  readonly key: string;
  record: Posted | undefined;
  delivery: Promise<boolean> | undefined;
  sentAt = Number.NEGATIVE_INFINITY;
  #wanted: View;
  #taken: View;
  #shown: View | undefined;
  /** Counts of urgent views: so far, at the last attempt, and at the last attempt that arrived. */
  readonly #urgencies = { wanted: 0, taken: 0, shown: 0 };

  constructor(thread: Thread, key: string, view: View) {
    this.thread = thread;
    this.key = key;
    this.#wanted = view;
    this.#taken = view;
  }

  get behind(): boolean {
    return !isDeepStrictEqual(this.#wanted, this.#shown);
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

  /** Notes that the view last taken has arrived, and returns it. */
  delivered(): View {
    this.#shown = this.#taken;
    this.#urgencies.shown = this.#urgencies.taken;
    return this.#shown;
  }
}
