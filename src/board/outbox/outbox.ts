import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { code, say } from '../../model/text.ts';
import { scopeOf, Thread } from '../../model/thread.ts';
import { type Attachment, textView, type View } from '../../model/view.ts';
import { type Chat, ChatError, type Shown } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Log } from '../../ports/log.ts';
import { isLocal } from '../../settings/access.ts';
import { messageOf } from '../../util/strings.ts';
import { maskAndTranslate, type OutputSettings } from '../outgoing.ts';
import { Draft, Posted } from './draft.ts';
import { withOperatorNamed } from './operator.ts';
import { filesOf, Sender } from './sender.ts';

const Unsent = z.object({ thread: Thread, view: z.custom<View>((view) => typeof view === 'object') });
type Unsent = z.infer<typeof Unsent>;

/**
 * Sends everything that goes to one platform, masked and translated. Nothing is posted twice, even across a restart.
 * Each call resolves with `true` once there is nothing more to do, or with `false` if the outbox stopped first or the
 * thread is closed to the bot for now.
 */
export class Outbox {
  readonly #sender: Sender;
  readonly #posted: Collection<Posted>;
  readonly #unsent: Collection<Unsent>;
  readonly hearsReplies: (thread: Thread) => boolean;
  readonly #settings: OutputSettings;
  readonly #log: Log;
  readonly #drafts = new Map<string, Draft>();
  readonly #inFlight = new Set<Promise<boolean>>();
  readonly #stopping = new AbortController();

  constructor(
    chat: Chat,
    { collections, settings, log }: { collections: Collections; settings: OutputSettings; log: Log },
  ) {
    setMaxListeners(0, this.#stopping.signal);
    this.#sender = new Sender(chat, settings, log, this.#stopping.signal);
    this.#posted = collections(`posted-${chat.platform}`, Posted);
    this.#unsent = collections(`unsent-${chat.platform}`, Unsent);
    this.hearsReplies = (thread) => chat.hearsReplies?.(thread) ?? true;
    this.#settings = settings;
    this.#log = log;
  }

  /** The replies that the last process could not send. Call this before sending any, or new replies would be listed too. */
  async unsent(): Promise<Map<string, Unsent>> {
    const replies = new Map<string, Unsent>();
    for await (const [key, reply] of this.#unsent.entries()) replies.set(key, reply);
    return replies;
  }

  resend(replies: ReadonlyMap<string, Unsent>): void {
    for (const [key, { thread, view }] of replies) void this.#track(thread, () => this.#reply(thread, key, view, true));
  }

  /** Makes the message under `key` show this view, or a newer one if that comes first. */
  show(
    thread: Thread,
    key: string,
    view: View,
    { urgent, last = false }: { urgent: boolean; last?: boolean },
  ): Promise<boolean> {
    const draft = this.#draft(thread, key, view);
    draft.replace(this.#outgoing(thread, view), urgent);
    draft.isFinal = last;
    if (urgent) this.#sender.rescheduleEdits();
    draft.delivery ??= this.#track(thread, () => this.#deliver(draft));
    return draft.delivery;
  }

  /** Posts a message under `key`, unless that has been done before. */
  once(thread: Thread, key: string, view: View): Promise<boolean> {
    const draft = this.#draft(thread, key, view);
    draft.delivery ??= this.#track(thread, async () => {
      if (!(await this.#loadRecord(draft))?.messageId) await this.#post(draft);
    }).finally(() => {
      if (!draft.record?.messageId) draft.delivery = undefined;
    });
    return draft.delivery;
  }

  /** Frees the memory of a message whose delivery has ended. It can still be shown again. */
  release(key: string): void {
    this.#drafts.delete(key);
  }

  /** Posts a reply. Unlike a board, it cannot be rebuilt after a restart, so it is stored until it has arrived. */
  reply(thread: Thread, key: string, view: View): Promise<boolean> {
    const safe = this.#outgoing(thread, view);
    return this.#track(thread, async () => {
      await this.#logFailure(this.#unsent.set(key, { thread, view: safe }));
      await this.#reply(thread, key, safe, false);
    });
  }

  /** A masked patch would still apply, and write the wrong text. So the operator gets it exact, and chat is told. */
  attach(thread: Thread, key: string, file: Attachment): Promise<boolean> {
    const { name, content } = file;
    const shown = isLocal(thread.platform) ? content : maskedContent(file, this.#settings().mask);
    const warning = say`Secrets in ${code(name)} are replaced by ${code('[secret]')}, so it is not exact. The terminal and the dashboard show it as it is.`;
    return this.#track(thread, async () => {
      if (shown !== content) await this.reply(thread, `${key}:masked`, textView(warning));
      await this.#attach(thread, key, { ...file, content: shown });
    });
  }

  get isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  react(thread: Thread, messageId: string): Promise<boolean> {
    return this.#track(thread, () => this.#sender.react(thread, messageId));
  }

  async idle(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #outgoing(thread: Thread, view: View): View {
    return maskAndTranslate(withOperatorNamed(view, thread), this.#settings);
  }

  #draft(thread: Thread, key: string, view: View): Draft {
    const draft = this.#drafts.get(key) ?? new Draft(thread, key, this.#outgoing(thread, view));
    this.#drafts.set(key, draft);
    return draft;
  }

  async #deliver(draft: Draft): Promise<void> {
    let edited: Posted | undefined;
    try {
      if ((await this.#loadRecord(draft))?.ended) return;
      while (draft.needsSending) {
        const { messageId } = draft.record ?? {};
        if (messageId) edited = draft.record;
        const shown = await (messageId ? this.#edit(draft, messageId) : this.#post(draft));
        if (shown) await this.#attachShortened(draft, filesOf(draft.markDelivered()), shown);
      }
      if (draft.isFinal) await this.#saveRecord(draft, { ended: true });
    } catch (error) {
      draft.giveUp();
      // A closed thread refuses the edit and the new post alike. The old message can be edited if the thread opens again.
      if (edited && isClosed(error)) await this.#saveRecord(draft, edited);
      throw error;
    } finally {
      draft.delivery = undefined;
    }
  }

  /** Resolves with `undefined` if an earlier post was found, since the view that it shows is unknown. */
  async #post(draft: Draft): Promise<Shown | undefined> {
    const mayExist = draft.record !== undefined;
    if (!mayExist) await this.#saveRecord(draft, {});
    const shown = await this.#sender.post(draft, mayExist);
    await this.#saveRecord(draft, { messageId: shown.messageId });
    return 'shortened' in shown ? shown : undefined;
  }

  async #edit(draft: Draft, messageId: string): Promise<Shown | undefined> {
    try {
      return await this.#sender.edit(draft, messageId);
    } catch (error) {
      this.#stopping.signal.throwIfAborted();
      if (error instanceof ChatError && error.isTransient) throw error;
      this.#log.warn({ thread: scopeOf(draft.thread), error: messageOf(error) }, 'could not edit; posting anew');
      await this.#saveRecord(draft, { messageId: undefined, reposts: (draft.record?.reposts ?? 0) + 1 });
      return undefined;
    }
  }

  async #attachShortened(draft: Draft, files: Attachment[], { shortened }: Shown): Promise<void> {
    for (const file of files) {
      const attached = draft.record?.attached ?? [];
      if (!shortened.includes(file.name) || attached.includes(file.name)) continue;
      await this.#attach(draft.thread, draft.key, file);
      await this.#saveRecord(draft, { attached: [...attached, file.name] });
    }
  }

  async #reply(thread: Thread, key: string, view: View, mayExist: boolean): Promise<void> {
    try {
      const shown = await this.#sender.post(new Draft(thread, key, view), mayExist);
      const shortened = 'shortened' in shown ? shown.shortened : [];
      for (const file of filesOf(view)) if (shortened.includes(file.name)) await this.#attach(thread, key, file);
    } finally {
      if (!this.#stopping.signal.aborted) await this.#logFailure(this.#unsent.delete(key));
    }
  }

  async #attach(thread: Thread, key: string, file: Attachment): Promise<void> {
    try {
      await this.#sender.attach(thread, file);
    } catch (error) {
      this.#stopping.signal.throwIfAborted();
      const apology = say`I could not attach ${code(file.name)}: ${messageOf(error)}`;
      await this.reply(thread, `${key}:${file.name}`, textView(apology));
    }
  }

  async #loadRecord(draft: Draft): Promise<Posted | undefined> {
    // If the record cannot be read, an empty one makes `#post` look for the message before it posts.
    draft.record ??= await this.#posted.get(draft.key).catch(() => ({ attached: [], reposts: 0 }));
    return draft.record;
  }

  #saveRecord(draft: Draft, change: Partial<Posted>): Promise<void> {
    draft.record = { attached: [], reposts: 0, ...draft.record, ...change };
    return this.#logFailure(this.#posted.set(draft.key, draft.record));
  }

  /** A failed write must not stop the message: people most need to hear from the bot when its store is broken. */
  #logFailure(write: Promise<void>): Promise<void> {
    return write.catch((error) => this.#log.error({ error: messageOf(error) }, 'could not record a chat message'));
  }

  #track(thread: Thread, work: () => Promise<void>): Promise<boolean> {
    const done = work()
      .then(
        () => true,
        (error) => {
          if (this.#stopping.signal.aborted) return false;
          this.#log.error({ thread: scopeOf(thread), error: messageOf(error) }, 'gave up on a chat message');
          return !isClosed(error);
        },
      )
      .finally(() => this.#inFlight.delete(done));
    this.#inFlight.add(done);
    return done;
  }
}

/** Whether the way to the thread is at fault and not the message, which may then be sent later. */
function isClosed(error: unknown): boolean {
  return error instanceof ChatError && error.code !== 'rejected' && error.code !== 'message_gone';
}

/** Bytes are masked as Latin-1, which keeps every other byte as it is. */
function maskedContent({ content, encoding }: Attachment, mask: (text: string) => string): string {
  if (!encoding) return mask(content);
  return Buffer.from(mask(Buffer.from(content, encoding).toString('latin1')), 'latin1').toString(encoding);
}
