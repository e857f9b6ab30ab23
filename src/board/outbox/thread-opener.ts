import { z } from 'zod';
import { MAIN_THREAD, Thread } from '../../model/thread.ts';
import type { View } from '../../model/view.ts';
import { type Chat, ChatError } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { maskAndTranslate, type OutputSettings } from '../outgoing.ts';
import { withOperatorNamed } from './operator.ts';

/** Stored before the post, so a record without `thread` means that it may or may not have arrived. */
const Opened = z.object({ by: z.string(), thread: Thread.optional() });

/** Starts threads on one platform, each at most once for its key, also across a restart. */
export class ThreadOpener {
  readonly #chat: Chat;
  readonly #settings: OutputSettings;
  readonly #records: Collection<z.infer<typeof Opened>>;
  readonly #keys = new KeyedMutex();

  constructor(chat: Chat, { collections, settings }: { collections: Collections; settings: OutputSettings }) {
    this.#chat = chat;
    this.#settings = settings;
    this.#records = collections(`opened-${chat.platform}`, Opened);
  }

  /** One attempt, which fails with a `ChatError`. On a gateway `by` is the host, and a key belongs to the first that asks. */
  open(channel: string, key: string, view: View, by = ''): Promise<Thread> {
    const { platform } = this.#chat;
    return this.#keys.run(key, async () => {
      const record = await this.#records.get(key);
      if (record && record.by !== by) throw new ChatError('rejected', `the host ${record.by} has run it already`);
      if (record?.thread) return record.thread;
      if (!record) await this.#records.set(key, { by });
      const main = { platform, channel, id: MAIN_THREAD };
      const id = record && (await this.#chat.find(main, key));
      const thread = id
        ? { ...main, id }
        : await this.#chat.openThread?.(channel, key, maskAndTranslate(withOperatorNamed(view, main), this.#settings));
      if (!thread) throw new ChatError('rejected', `${platform} has no channels`);
      await this.#records.set(key, { by, thread });
      return thread;
    });
  }
}
