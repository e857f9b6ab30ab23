import { z } from 'zod';
import { Posted } from '../board/outbox/draft.ts';
import type { Outbox } from '../board/outbox/outbox.ts';
import { ThreadOpener } from '../board/outbox/thread-opener.ts';
import { FIRING_KEY } from '../model/schedule.ts';
import { type Chat, ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import type { ChatCall } from '../ports/relay.ts';
import { actorOf } from '../settings/access.ts';
import type { Settings } from '../settings/config.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';

const DOWNLOAD_MS = 120_000;
/** A message with no new view for this long is dropped from memory. A live board gets one at least once a minute. */
const QUIET_MS = 300_000;

type Show = Extract<ChatCall, { kind: 'show' }>;

/** Makes the hosts' calls to one platform. They share one outbox, and so the platform's rate limits. */
export class ChatProxy {
  readonly #chat: Chat;
  readonly #outbox: Outbox;
  readonly #opener: ThreadOpener;
  readonly #admits: (person: string) => boolean;
  readonly #revisions: Collection<number>;
  readonly #posted: Collection<Posted>;
  readonly #open = new Map<string, { buttons: string; quiet: NodeJS.Timeout }>();
  readonly #keys = new KeyedMutex();

  constructor(chat: Chat, outbox: Outbox, { collections, settings }: { collections: Collections; settings: Settings }) {
    this.#admits = (person) => actorOf(chat.platform, person, settings()) !== undefined;
    this.#opener = new ThreadOpener(chat, { collections, settings });
    this.#chat = chat;
    this.#outbox = outbox;
    this.#revisions = collections(`revisions-${chat.platform}`, z.number());
    this.#posted = collections(`posted-${chat.platform}`, Posted);
  }

  async answer(host: string, call: ChatCall): Promise<unknown> {
    switch (call.kind) {
      case 'show':
        return this.#show({ ...call, key: `${host}/${call.key}` });
      case 'attach':
        return this.#confirm(this.#outbox.attach(call.thread, `${host}/file:${Date.now()}`, call.file));
      case 'openThread':
        return this.#opener.open(
          call.channel,
          call.key.startsWith(FIRING_KEY) ? call.key : `${host}/${call.key}`,
          call.view,
          host,
        );
      case 'link':
        return this.#chat.link?.(call.thread);
      case 'nameOf':
        return this.#chat.nameOf?.(call.of);
      case 'react':
        return this.#confirm(this.#outbox.react(call.thread, call.messageId));
      case 'history': {
        // A host searches the history for a missed `cancel`, and must not obey someone whom the gateway would not.
        const remarks = (await this.#chat.history?.(call.thread, call)) ?? [];
        return remarks.map((remark) => ({ ...remark, byPerson: remark.byPerson && this.#admits(remark.author) }));
      }
      case 'download': {
        const content = await this.#chat.download?.(call.file, call.mostBytes, AbortSignal.timeout(DOWNLOAD_MS));
        return content && Buffer.from(content).toString('base64');
      }
    }
  }

  /**
   * Resolves with the highest revision seen. A host sends one view of a message at a time, so a progress view is answered
   * at once, or a final state would wait behind it. An urgent view is answered once it is shown: until then the host
   * keeps it, to send again.
   */
  async #show({ thread, key, revision, view, isEdit }: Show): Promise<number> {
    const { highest, delivery } = await this.#keys.run(key, async () => {
      const stored = (await this.#revisions.get(key)) ?? 0;
      if (revision < stored) return { highest: stored };
      // The record of this message is lost or has expired. An empty one has the outbox look for it before it posts.
      if (isEdit && !stored && !(await this.#posted.get(key)))
        await this.#posted.set(key, { attached: [], reposts: 0 });
      await this.#revisions.set(key, revision);
      // The gateway has no task records, so it cannot use the presenter's milestones. It goes by the rows' buttons.
      const rows = view.parts.filter((part) => part.kind === 'row');
      const buttons = JSON.stringify(rows.map((row) => row.buttons.map(({ action }) => action)));
      const last = this.#open.get(key);
      const urgent = buttons !== last?.buttons || !rows.some(({ state }) => state === 'running' || state === 'queued');
      const shown = this.#outbox.show(thread, key, view, { urgent });
      clearTimeout(last?.quiet);
      const quiet = setTimeout(() => void shown.then(() => this.#forget(key, buttons)), QUIET_MS).unref();
      this.#open.set(key, { buttons, quiet });
      return { highest: revision, delivery: urgent ? shown : undefined };
    });
    if (delivery) await this.#confirm(delivery);
    return highest;
  }

  async #confirm(delivery: Promise<boolean>): Promise<void> {
    if (await delivery) return;
    throw this.#outbox.isStopped
      ? new ChatError('unavailable', 'The gateway is stopping')
      : new ChatError('thread_gone', 'The thread is closed to the bot');
  }

  #forget(key: string, buttons: string): void {
    if (this.#open.get(key)?.buttons !== buttons) return;
    this.#open.delete(key);
    this.#outbox.release(key);
  }
}
