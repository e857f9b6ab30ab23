import { z } from 'zod';
import type { Outbox } from '../board/outbox/outbox.ts';
import type { View } from '../model/view.ts';
import { type Chat, ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Call } from '../ports/relay.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';

const DOWNLOAD_MS = 120_000;
/** A board that is live is shown at least once a minute. */
const QUIET_MS = 300_000;

type Show = Extract<Call, { kind: 'show' }>;

/** One platform, as hosts use it through the gateway. All of their views go through the one outbox. */
export class ChatProxy {
  readonly #chat: Chat;
  readonly #outbox: Outbox;
  readonly #admits: (person: string) => boolean;
  readonly #revisions: Collection<number>;
  readonly #open = new Map<string, { milestones: string; quiet: NodeJS.Timeout }>();
  readonly #keys = new KeyedMutex();

  constructor(chat: Chat, outbox: Outbox, collections: Collections, admits: (person: string) => boolean) {
    this.#admits = admits;
    this.#chat = chat;
    this.#outbox = outbox;
    this.#revisions = collections(`revisions-${chat.platform}`, z.number());
  }

  async answer(host: string, call: Exclude<Call, { kind: 'announce' }>): Promise<unknown> {
    switch (call.kind) {
      case 'show':
        return this.#show({ ...call, key: `${host}/${call.key}` });
      case 'attach':
        return done(this.#outbox.attach(call.thread, `${host}/file:${Date.now()}`, call.file));
      case 'react':
        return done(this.#outbox.react(call.thread, call.messageId));
      case 'history': {
        // A host looks here for a missed `cancel`, and must not obey someone whom the gateway would not.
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
   * A host has one view of a message under way at a time. So progress is answered at once, or a final state would wait
   * behind it. Anything else is answered when it shows, and until then the host holds on to it.
   */
  async #show({ thread, key, revision, view }: Show): Promise<number> {
    const { delivery, highest = revision } = await this.#keys.run(
      key,
      async (): Promise<{ delivery?: Promise<boolean>; highest?: number }> => {
        const stored = (await this.#revisions.get(key)) ?? 0;
        if (revision < stored) return { highest: stored };
        await this.#revisions.set(key, revision);
        const [last, milestones] = [this.#open.get(key), milestonesOf(view)];
        clearTimeout(last?.quiet);
        this.#open.set(key, {
          milestones,
          quiet: setTimeout(() => void shown.then(() => this.#close(key, milestones)), QUIET_MS).unref(),
        });
        const isLive = view.parts.some(
          (part) => part.kind === 'row' && (part.state === 'running' || part.state === 'queued'),
        );
        const urgent = !isLive || milestones !== last?.milestones;
        const shown = this.#outbox.show(thread, key, view, { urgent });
        return { delivery: urgent ? shown : undefined };
      },
    );
    if (delivery) await done(delivery);
    return highest;
  }

  #close(key: string, milestones: string): void {
    if (this.#open.get(key)?.milestones !== milestones) return;
    this.#open.delete(key);
    this.#outbox.release(key);
  }
}

function milestonesOf({ parts }: View): string {
  const rows = parts.flatMap((part) => (part.kind === 'row' ? part : []));
  return JSON.stringify(rows.map(({ buttons }) => buttons.map(({ action }) => action)));
}

async function done(delivery: Promise<boolean>): Promise<void> {
  if (!(await delivery)) throw new ChatError('unavailable', 'The gateway is stopping');
}
