import { createHash, randomUUID } from 'node:crypto';
import type { Client } from '@larksuiteoapi/node-sdk';
import { MAIN_THREAD, scopeOf, type Thread } from '../../../src/model/thread.ts';
import type { Attachment, View } from '../../../src/model/view.ts';
import type { Shown } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { bytesToUpload } from '../shared/streams.ts';
import { type Api, messagePath } from './api.ts';
import type { EditThrottle } from './edit-throttle.ts';
import { FeishuError, failedAs, hasCode, NO_TOPICS, SENSITIVE, TOO_COMPLEX } from './errors.ts';
import type { Phrases } from './phrases.ts';
import type { MessageReader } from './reader.ts';
import { type Form, render } from './render/index.ts';
import { type ThreadIndex, threadOf } from './thread-index.ts';

interface Outgoing {
  msg_type: 'interactive' | 'file';
  content: string;
  /** An idempotency key. For an hour, Feishu answers a repeat with the message that it first created. */
  uuid: string;
}

interface Posted {
  id: string;
  topic?: string;
}

const MAX_FILE_BYTES = 30_000_000;

/** Posts and edits cards, attaches files and adds reactions, without duplicating a message when a call is retried. */
export class MessageWriter {
  readonly #im: Client['im']['v1'];
  readonly #threads: ThreadIndex;
  readonly #reader: MessageReader;
  readonly #throttle: EditThrottle;
  readonly #phrases: Phrases;
  readonly #log: Log;
  /** The tags of posts whose outcome is unknown: Feishu may have created them without our seeing the response. */
  readonly #unconfirmed = new Set<string>();
  /** Uploaded files whose post is unconfirmed, so that a retry reuses the upload and its `uuid`. */
  readonly #uploaded = new Map<string, Outgoing>();

  constructor(
    api: Api,
    threads: ThreadIndex,
    reader: MessageReader,
    throttle: EditThrottle,
    phrases: Phrases,
    log: Log,
  ) {
    this.#im = api.client.im.v1;
    this.#threads = threads;
    this.#reader = reader;
    this.#throttle = throttle;
    this.#phrases = phrases;
    this.#log = log;
  }

  post(thread: Thread, key: string, view: View): Promise<Shown> {
    const tag = tagOf(thread, key);
    return this.#show(view, tag, async (content) => {
      const id = await this.#send(thread, { msg_type: 'interactive', content, uuid: tag }, tag).catch((error) => {
        if (failedAs(error, 'unknown_outcome')) this.#unconfirmed.add(tag);
        throw error;
      });
      // Feishu ignores the content of a repeated post, so the card would still show what the first attempt sent.
      if (this.#unconfirmed.has(tag)) await this.#patch(id, content);
      this.#unconfirmed.delete(tag);
      return id;
    });
  }

  async openThread(channel: string, key: string, view: View): Promise<Thread> {
    const { messageId } = await this.post(threadOf(channel, MAIN_THREAD), key, view);
    const thread = threadOf(channel, messageId);
    await this.#threads.recordPost(thread, messageId, { tag: tagOf(threadOf(channel, MAIN_THREAD), key) });
    return thread;
  }

  async edit(messageId: string, view: View): Promise<Shown> {
    const known = await this.#threads.lookUp(messageId);
    return this.#show(view, known?.tag, (content) => this.#patch(messageId, content));
  }

  async find(thread: Thread, key: string): Promise<string | undefined> {
    const tag = tagOf(thread, key);
    const known = (await this.#threads.lookUp(tag))?.message;
    if (known) return known;
    const found = await this.#reader.findByTag(thread, tag).catch((error: unknown) => {
      this.#unconfirmed.add(tag);
      throw error;
    });
    if (!found) return undefined;
    this.#unconfirmed.delete(tag);
    await this.#threads.recordPost(thread, found.message_id, { topic: found.thread_id, tag });
    return found.message_id;
  }

  async attach(thread: Thread, file: Attachment): Promise<void> {
    const key = digestOf([scopeOf(thread), file.name, file.content]);
    const outgoing = this.#uploaded.get(key) ?? (await this.#upload(file));
    this.#uploaded.set(key, outgoing);
    await this.#send(thread, outgoing);
    this.#uploaded.delete(key);
  }

  async react(messageId: string): Promise<void> {
    const data = { reaction_type: { emoji_type: 'OnIt' } };
    await this.#im.messageReaction.create({ path: messagePath(messageId), data });
  }

  /** Sends a refused card once more: simplified if it was too complex, or redacted if it broke the content rules. */
  async #show(view: View, tag: string | undefined, send: (content: string) => Promise<string>): Promise<Shown> {
    const showAs = async (form: Form): Promise<Shown> => {
      const { card, shortened } = render(view, { form, phrases: this.#phrases, tag });
      return { messageId: await send(JSON.stringify(card)), shortened };
    };
    try {
      return await showAs('full');
    } catch (error) {
      if (!hasCode(error, [...TOO_COMPLEX, ...SENSITIVE])) throw error;
      this.#log.warn({ error: messageOf(error) }, 'Feishu refused a card; sending a simpler one');
      return showAs(hasCode(error, SENSITIVE) ? 'redacted' : 'simple');
    }
  }

  async #patch(messageId: string, content: string): Promise<string> {
    await this.#throttle.edit(messageId, () =>
      this.#im.message.patch({ path: messagePath(messageId), data: { content } }),
    );
    return messageId;
  }

  async #upload(attachment: Attachment): Promise<Outgoing> {
    const file = bytesToUpload(attachment);
    if (file.length > MAX_FILE_BYTES) throw new FeishuError('rejected', 'Feishu takes no file of more than 30 MB');
    const uploaded = await this.#im.file.create({ data: { file_type: 'stream', file_name: attachment.name, file } });
    if (!uploaded?.file_key) throw new FeishuError('unknown_outcome', 'Feishu named no file in its answer');
    return { msg_type: 'file', content: JSON.stringify({ file_key: uploaded.file_key }), uuid: randomUUID() };
  }

  async #send(thread: Thread, outgoing: Outgoing, tag?: string): Promise<string> {
    const { id, topic } = await (thread.id === MAIN_THREAD
      ? this.#create(thread, outgoing)
      : this.#reply(thread, outgoing));
    await this.#threads.recordPost(thread, id, { topic, tag, flat: !topic });
    return id;
  }

  async #create({ channel }: Thread, outgoing: Outgoing): Promise<Posted> {
    const data = { ...outgoing, receive_id: channel };
    return postedIn(await this.#im.message.create({ params: { receive_id_type: 'chat_id' }, data }));
  }

  /** Feishu posts in a thread only as a reply. People can recall their messages, so several targets are tried. */
  async #reply(thread: Thread, outgoing: Outgoing): Promise<Posted> {
    const { anchor = thread.id, latest = anchor, flat = false, topic } = await this.#threads.entryOf(thread);
    for (const target of new Set([anchor, latest, thread.id === topic ? anchor : thread.id])) {
      try {
        return await this.#replyTo(target, outgoing, !flat);
      } catch (error) {
        if (!failedAs(error, 'message_gone')) throw error;
      }
    }
    throw new FeishuError('thread_gone', 'The message to reply to was recalled or deleted');
  }

  async #replyTo(target: string, outgoing: Outgoing, inTopic: boolean): Promise<Posted> {
    const data = { ...outgoing, reply_in_thread: inTopic };
    try {
      return postedIn(await this.#im.message.reply({ path: messagePath(target), data }));
    } catch (error) {
      if (inTopic && hasCode(error, NO_TOPICS)) return this.#replyTo(target, outgoing, false);
      throw error;
    }
  }
}

function postedIn({ data }: { data?: { message_id?: string; thread_id?: string } }): Posted {
  if (!data?.message_id) throw new FeishuError('unknown_outcome', 'Feishu named no message in its answer');
  return { id: data.message_id, topic: data.thread_id };
}

/** A post's tag. It is also used as an `element_id`, which must start with a letter and have at most 20 characters. */
function tagOf(thread: Thread, key: string): string {
  return `t${digestOf([scopeOf(thread), key]).slice(0, 19)}`;
}

function digestOf(parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}
