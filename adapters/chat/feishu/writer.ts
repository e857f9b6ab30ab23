import { createHash, randomUUID } from 'node:crypto';
import { scopeOf, type Thread } from '../../../src/model/thread.ts';
import type { Attachment, View } from '../../../src/model/view.ts';
import type { Shown } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { type Api, messagePath } from './api.ts';
import type { EditThrottle } from './edit-throttle.ts';
import { FeishuError, failedAs, hasCode, NO_TOPICS, SENSITIVE, TOO_COMPLEX } from './errors.ts';
import type { Phrases } from './phrases.ts';
import type { MessageReader } from './reader.ts';
import { type Form, render } from './render/index.ts';
import type { ThreadIndex } from './thread-index.ts';

interface Context {
  api: Api;
  threads: ThreadIndex;
  reader: MessageReader;
  throttle: EditThrottle;
  phrases: Phrases;
  log: Log;
}

interface Outgoing {
  msg_type: 'interactive' | 'file';
  content: string;
  /** Feishu takes one message under it in an hour, and answers a repeat with the first. */
  uuid: string;
}

interface Posted {
  message_id: string;
  thread_id?: string;
}

const MAX_FILE_BYTES = 30_000_000;

/** All that the bot writes in Feishu, each message once. */
export class MessageWriter {
  readonly #context: Context;
  /** The tags of posts that may have arrived unseen. */
  readonly #unconfirmed = new Set<string>();
  /** Files that are uploaded but not known to be posted. Once one is, the same file may be asked for again. */
  readonly #uploaded = new Map<string, Outgoing>();

  constructor(context: Context) {
    this.#context = context;
  }

  post(thread: Thread, key: string, view: View): Promise<Shown> {
    const tag = tagOf(thread, key);
    return this.#show(view, tag, async (content) => {
      const id = await this.#reply(thread, { msg_type: 'interactive', content, uuid: tag }, tag).catch((error) => {
        if (failedAs(error, 'unknown_outcome')) this.#unconfirmed.add(tag);
        throw error;
      });
      // If this was a repeat, the card still shows what the first attempt sent.
      if (this.#unconfirmed.has(tag)) await this.#patch(id, content);
      this.#unconfirmed.delete(tag);
      return id;
    });
  }

  async edit(messageId: string, view: View): Promise<Shown> {
    const known = await this.#context.threads.lookUp(messageId);
    return this.#show(view, known?.tag, (content) => this.#patch(messageId, content));
  }

  async find(thread: Thread, key: string): Promise<string | undefined> {
    const { threads, reader } = this.#context;
    const tag = tagOf(thread, key);
    const known = (await threads.lookUp(tag))?.message;
    if (known) return known;
    const found = await reader.findByTag(thread, tag).catch((error: unknown) => {
      this.#unconfirmed.add(tag);
      throw error;
    });
    if (!found) return undefined;
    this.#unconfirmed.delete(tag);
    await threads.recordPost(thread, found.message_id, { topic: found.thread_id, tag });
    return found.message_id;
  }

  async attach(thread: Thread, file: Attachment): Promise<void> {
    const key = digestOf([scopeOf(thread), file.name, file.content]);
    const outgoing = this.#uploaded.get(key) ?? (await this.#upload(file));
    this.#uploaded.set(key, outgoing);
    await this.#reply(thread, outgoing);
    this.#uploaded.delete(key);
  }

  async react(messageId: string): Promise<void> {
    const data = { reaction_type: { emoji_type: 'OnIt' } };
    await this.#context.api.call({ method: 'POST', path: messagePath(messageId, '/reactions'), data });
  }

  /** Content that Feishu refuses is offered once more, in the form that its reason calls for. */
  async #show(view: View, tag: string | undefined, send: (content: string) => Promise<string>): Promise<Shown> {
    const { phrases, log } = this.#context;
    const showAs = async (form: Form): Promise<Shown> => {
      const { card, shortened } = render(view, { form, phrases, tag });
      return { messageId: await send(JSON.stringify(card)), shortened };
    };
    try {
      return await showAs('full');
    } catch (error) {
      if (!hasCode(error, [...TOO_COMPLEX, ...SENSITIVE])) throw error;
      log.warn({ error: messageOf(error) }, 'Feishu refused a card; sending a simpler one');
      return showAs(hasCode(error, SENSITIVE) ? 'redacted' : 'simple');
    }
  }

  async #patch(messageId: string, content: string): Promise<string> {
    const { api, throttle } = this.#context;
    await throttle.edit(messageId, () =>
      api.call({ method: 'PATCH', path: messagePath(messageId), data: { content } }),
    );
    return messageId;
  }

  async #upload({ name, content }: Attachment): Promise<Outgoing> {
    // Feishu takes no empty file.
    const file = new Blob([content || '\n']);
    if (file.size > MAX_FILE_BYTES) throw new FeishuError('rejected', 'Feishu takes no file of more than 30 MB');
    const form = new FormData();
    form.set('file_type', 'stream');
    form.set('file_name', name);
    form.set('file', file, 'upload');
    const call = { method: 'POST', path: '/im/v1/files', form } as const;
    const { data } = await this.#context.api.call<{ data: { file_key: string } }>(call);
    return { msg_type: 'file', content: JSON.stringify({ file_key: data.file_key }), uuid: randomUUID() };
  }

  /** Feishu posts in a thread only as a reply to one of its messages, and people can recall theirs. */
  async #reply(thread: Thread, outgoing: Outgoing, tag?: string): Promise<string> {
    const { threads } = this.#context;
    const { anchor = thread.id, latest = anchor, flat = false, topic } = await threads.entryOf(thread);
    for (const target of new Set([anchor, latest, thread.id === topic ? anchor : thread.id])) {
      try {
        const { message_id, thread_id } = await this.#replyTo(target, outgoing, !flat);
        await threads.recordPost(thread, message_id, { topic: thread_id, tag, flat: !thread_id });
        return message_id;
      } catch (error) {
        if (!failedAs(error, 'message_gone')) throw error;
      }
    }
    throw new FeishuError('thread_gone', 'The message to reply to was recalled or deleted');
  }

  async #replyTo(target: string, outgoing: Outgoing, inTopic: boolean): Promise<Posted> {
    const data = { ...outgoing, reply_in_thread: inTopic };
    try {
      const path = messagePath(target, '/reply');
      const { data: posted } = await this.#context.api.call<{ data?: Posted }>({ method: 'POST', path, data });
      if (!posted?.message_id) throw new FeishuError('unknown_outcome', 'Feishu named no message in its answer');
      return posted;
    } catch (error) {
      if (inTopic && hasCode(error, NO_TOPICS)) return this.#replyTo(target, outgoing, false);
      throw error;
    }
  }
}

/** It serves as an `element_id` too, which starts with a letter and has at most 20 characters. */
function tagOf(thread: Thread, key: string): string {
  return `t${digestOf([scopeOf(thread), key]).slice(0, 19)}`;
}

function digestOf(parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}
