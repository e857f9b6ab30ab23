import { z } from 'zod';
import type { Thread } from '../../../src/model/thread.ts';
import type { Collection, Collections } from '../../../src/ports/collections.ts';
import type { Log } from '../../../src/ports/log.ts';
import { KeyedMutex } from '../../../src/util/keyed-mutex.ts';
import { messageOf } from '../../../src/util/strings.ts';

/** Where a message stands, in Feishu's terms. Its `thread_id` is what people call a topic. */
export interface Position {
  message_id: string;
  chat_id: string;
  root_id?: string;
  parent_id?: string;
  thread_id?: string;
}

/**
 * Under a thread's id it says how to write there. Under the id of a topic or of another message, or the tag of a post,
 * it only points the way.
 */
const Entry = z.object({
  thread: z.string(),
  topic: z.string().optional(),
  /** A message inside a topic that people opened. A reply to it is sure to land there. */
  anchor: z.string().optional(),
  /** The bot's newest post, to reply to if the anchor is recalled. */
  latest: z.string().optional(),
  /** Replies quote the request instead of opening a topic under it. */
  flat: z.boolean().optional(),
  direct: z.boolean().optional(),
  /** The post that a tag stands for, and the tag of a post. */
  message: z.string().optional(),
  tag: z.string().optional(),
});
export type Entry = z.infer<typeof Entry>;

export function threadOf(channel: string, id: string): Thread {
  return { platform: 'feishu', channel, id };
}

/**
 * Which thread each message belongs to. Feishu has no one id for that: a request has no topic until the bot answers it,
 * a quote names only messages, and a click names only its card. A thread's id is that of its first message.
 */
export class ThreadIndex {
  readonly #entries: Collection<Entry>;
  /** What the store would not take. When it fails is when people most need to hear from the bot. */
  readonly #unsaved = new Map<string, Entry>();
  readonly #directChats = new Set<string>();
  readonly #chats = new KeyedMutex();
  readonly #log: Log;

  constructor(collections: Collections, log: Log) {
    this.#entries = collections('feishu-threads', Entry);
    this.#log = log;
  }

  /** The thread of a person's message, which is the same each time that it is delivered. */
  resolve(at: Position, { addressed, direct }: { addressed: boolean; direct: boolean }): Promise<Thread> {
    if (direct) this.#directChats.add(at.chat_id);
    return this.#chats.run(at.chat_id, async () => {
      if (at.thread_id) return threadOf(at.chat_id, await this.#resolveInTopic(at, at.thread_id));
      const placed = await this.#get(at.message_id);
      if (placed) return threadOf(at.chat_id, placed.thread);
      const known = (await this.#get(at.parent_id)) ?? (await this.#get(at.root_id));
      // To quote something that the bot has no part in starts a thread, so that the answer stands by the request.
      const thread = known?.thread ?? at.message_id;
      if (known || addressed) await this.#change(at.message_id, { thread, ...(direct && { direct, flat: true }) });
      return threadOf(at.chat_id, thread);
    });
  }

  async #resolveInTopic({ message_id, root_id }: Position, topic: string): Promise<string> {
    const known = await this.#get(topic);
    if (known) return known.thread;
    const root = root_id || message_id;
    const parent = (await this.#get(root))?.thread ?? root;
    const owned = (await this.#get(parent))?.topic;
    // A second topic within one chain of quotes is a conversation of its own.
    const thread = owned !== undefined && owned !== topic ? topic : parent;
    await this.#change(thread, { thread, topic, anchor: message_id, flat: false });
    await this.#change(topic, { thread });
    return thread;
  }

  /** Notes a post of the bot's, with the topic that Feishu put it in. */
  recordPost(
    { channel, id: thread }: Thread,
    message: string,
    how: Pick<Entry, 'topic' | 'tag' | 'flat'>,
  ): Promise<void> {
    const { topic, tag, flat } = how;
    return this.#chats.run(channel, async () => {
      await this.#change(message, { thread, tag });
      if (tag) await this.#change(tag, { thread, message });
      if (topic && !(await this.#get(topic))) await this.#change(topic, { thread });
      await this.#change(thread, { thread, latest: message, ...(topic && { topic }), ...(flat && { flat }) });
    });
  }

  async entryOf({ channel, id }: Thread): Promise<Entry> {
    const entry = (await this.#get(id)) ?? { thread: id };
    if (entry.direct) this.#directChats.add(channel);
    return entry;
  }

  /** By a message's id or a post's tag. */
  lookUp(key: string): Promise<Entry | undefined> {
    return this.#get(key);
  }

  isDirect({ channel }: Thread): boolean {
    return this.#directChats.has(channel);
  }

  async #get(key: string | undefined): Promise<Entry | undefined> {
    if (!key) return undefined;
    return this.#unsaved.get(key) ?? this.#entries.get(key).catch((error: unknown) => this.#report(error));
  }

  async #change(key: string, change: Entry): Promise<void> {
    const entry = { ...(await this.#get(key)), ...change };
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
