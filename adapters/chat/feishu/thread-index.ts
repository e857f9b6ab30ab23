import { z } from 'zod';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { Collection, Collections } from '../../../src/ports/collections.ts';
import type { Log } from '../../../src/ports/log.ts';
import { KeyedMutex } from '../../../src/util/keyed-mutex.ts';
import { messageOf } from '../../../src/util/strings.ts';

/** The ids that locate a message in Feishu. Its `thread_id` is what the client calls a topic, and is not our thread. */
export interface Position {
  message_id: string;
  chat_id: string;
  root_id?: string;
  parent_id?: string;
  thread_id?: string;
}

/**
 * A stored record. The entry under a thread's id says how to reply in that thread. An entry under a topic id, another
 * message's id or a post's tag points to the thread.
 */
const Entry = z.object({
  thread: z.string(),
  topic: z.string().optional(),
  /** A message inside a topic that a person opened. A reply to it always lands in that topic. */
  anchor: z.string().optional(),
  /** The bot's newest post, to reply to if the anchor is recalled. */
  latest: z.string().optional(),
  /** Replies quote the request instead of opening a topic under it. */
  flat: z.boolean().optional(),
  direct: z.boolean().optional(),
  /** A tag's entry has the `message` that was posted with it, and that message's entry has the `tag`. */
  message: z.string().optional(),
  tag: z.string().optional(),
});
export type Entry = z.infer<typeof Entry>;

export function threadOf(channel: string, id: string): Thread {
  return { platform: 'feishu', channel, id };
}

/**
 * Maps Feishu's messages to threads. Feishu has no single id for that: a request has no topic until the bot answers it,
 * a quote names only messages, and a click names only its card. A thread's id is that of its first message.
 */
export class ThreadIndex {
  readonly #entries: Collection<Entry>;
  /** Entries that the store failed to save, kept in memory so that the bot can still reply and report that failure. */
  readonly #unsaved = new Map<string, Entry>();
  readonly #directChats = new Set<string>();
  readonly #chats = new KeyedMutex();
  readonly #log: Log;

  constructor(collections: Collections, log: Log) {
    this.#entries = collections('feishu-threads', Entry);
    this.#log = log;
  }

  /** Finds or starts the thread of a person's message. A redelivered message gets the same thread. */
  resolve(at: Position, { addressed, direct }: { addressed: boolean; direct: boolean }): Promise<Thread> {
    if (direct) this.#directChats.add(at.chat_id);
    return this.#chats.run(at.chat_id, async () => {
      if (at.thread_id) return threadOf(at.chat_id, await this.#resolveInTopic(at, at.thread_id));
      const placed = await this.lookUp(at.message_id);
      if (placed) return threadOf(at.chat_id, placed.thread);
      const known = (await this.lookUp(at.parent_id)) ?? (await this.lookUp(at.root_id));
      // Quoting a message that is not in the index starts a new thread, so that the answer appears by the request.
      const thread = known?.thread ?? at.message_id;
      if (known || addressed) await this.#change(at.message_id, { thread, ...(direct && { direct, flat: true }) });
      return threadOf(at.chat_id, thread);
    });
  }

  async #resolveInTopic({ message_id, root_id }: Position, topic: string): Promise<string> {
    const known = await this.lookUp(topic);
    if (known) return known.thread;
    const root = root_id || message_id;
    const parent = (await this.lookUp(root))?.thread ?? root;
    const owned = (await this.lookUp(parent))?.topic;
    // A second topic within one chain of quotes is a conversation of its own, and so is any topic in the main thread.
    const thread = parent === MAIN_THREAD || (owned !== undefined && owned !== topic) ? topic : parent;
    await this.#change(thread, { thread, topic, anchor: message_id, flat: false });
    await this.#change(topic, { thread });
    return thread;
  }

  /** Records a post of the bot's, with the topic that Feishu put it in. */
  recordPost(
    { channel, id: thread }: Thread,
    message: string,
    how: Pick<Entry, 'topic' | 'tag' | 'flat'>,
  ): Promise<void> {
    const { topic, tag, flat } = how;
    return this.#chats.run(channel, async () => {
      await this.#change(message, { thread, tag });
      if (tag) await this.#change(tag, { thread, message });
      // Every chat has a main thread under the same id, and posting there takes no message to reply to.
      if (thread === MAIN_THREAD) return;
      if (topic && !(await this.lookUp(topic))) await this.#change(topic, { thread });
      await this.#change(thread, { thread, latest: message, ...(topic && { topic }), ...(flat && { flat }) });
    });
  }

  async entryOf({ channel, id }: Thread): Promise<Entry> {
    const entry = (await this.lookUp(id)) ?? { thread: id };
    if (entry.direct) this.#directChats.add(channel);
    return entry;
  }

  isDirect({ channel, id }: Thread): boolean {
    return id === MAIN_THREAD || this.#directChats.has(channel);
  }

  /** Looks up a thread's, a topic's or a message's id, or a post's tag. */
  async lookUp(key: string | undefined): Promise<Entry | undefined> {
    if (!key) return undefined;
    return this.#unsaved.get(key) ?? this.#entries.get(key).catch((error: unknown) => this.#report(error));
  }

  async #change(key: string, change: Entry): Promise<void> {
    const entry = { ...(await this.lookUp(key)), ...change };
    this.#unsaved.set(key, entry);
    await this.#entries.set(key, entry).then(
      () => this.#unsaved.delete(key),
      (error: unknown) => this.#report(error),
    );
  }

  #report(error: unknown): undefined {
    this.#log.error({ error: messageOf(error) }, 'Could not use the index of Feishu threads');
  }
}
