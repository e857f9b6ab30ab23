import { z } from 'zod';
import { listed, say } from '../../model/text.ts';
import { SharedFile } from '../../model/thread.ts';
import { textView, type View } from '../../model/view.ts';
import { type Extras, hasExtras, type Message } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { oneLine } from '../../util/strings.ts';
import { isDeleted, markUnrun, wasDeletedSince } from './marks.ts';
import type { SeenInputs } from './seen.ts';

/** What was not sent to the bot may be meant for a colleague, so only a request that follows closely gets it. */
const WAITS_MS = { addressed: 86_400_000, unaddressed: 300_000 };
/** A request that follows a deleted one this closely is taken to replace it. */
const RETYPED_MS = 300_000;
const NAME_CHARS = 60;
const NAMES_SHOWN = 3;

const Waiting = z.object({
  key: z.string(),
  at: z.number(),
  addressed: z.boolean(),
  files: z.array(SharedFile).optional(),
  quoted: z.string().optional(),
  unread: z.array(z.string()).optional(),
  /** The key of the request that got it. It is kept, so that a second delivery of that request gets it too. */
  takenBy: z.string().optional(),
});
type Waiting = z.infer<typeof Waiting>;

export function isSentAlone(message: Message): boolean {
  return message.text.trim() === '' && hasExtras(message);
}

export function receiptFor({ files = [], quoted, unread = [] }: Extras): View {
  const names = listed(
    files.map(({ name }) => oneLine(name, NAME_CHARS)),
    NAMES_SHOWN,
  );
  if (files.length > 0)
    return textView(say`Got ${names}. What should I do with it? It goes with your next message here.`);
  if (quoted) return textView(say`Got it. What should I do with it? It goes with your next message here.`);
  return textView(say`I cannot read this: ${listed(unread)}. Please write what you need.`);
}

/**
 * Files and forwards that came without words, and wait for their sender's next message in that chat. That message may
 * begin another thread, so a person's calls are kept in order here.
 */
export class SentAlone {
  readonly #waiting: Collection<Waiting[]>;
  readonly #seen: SeenInputs;
  readonly #ranNothing: (key: string) => Promise<boolean>;
  readonly #senders = new KeyedMutex();

  constructor(collections: Collections, seen: SeenInputs, ranNothing: (key: string) => Promise<boolean>) {
    this.#waiting = collections('sent-alone', z.array(Waiting));
    this.#seen = seen;
    this.#ranNothing = ranNothing;
  }

  /** Only the `first` of several needs a reply. */
  hold(message: Message, key: string): Promise<'first' | 'further' | 'held already'> {
    const { at = Date.now(), addressed, files, quoted, unread } = message;
    return this.#senders.run(senderOf(message), async () => {
      if (await this.#seen.has(key)) return 'held already';
      const others = (await this.#usable(message, key)).filter((one) => one.key !== key);
      await this.#waiting.set(senderOf(message), [...others, { key, at, addressed, files, quoted, unread }]);
      await markUnrun(this.#seen, key);
      await this.#seen.mark(key);
      return others.some((one) => one.addressed) ? 'further' : 'first';
    });
  }

  /** The request with whatever was waiting for it. */
  addTo(message: Message, key: string): Promise<Message> {
    return this.#senders.run(senderOf(message), async () => {
      const usable = await this.#usable(message, key);
      const taken = usable.filter(({ at }) => at <= (message.at ?? at));
      if (taken.length === 0) return message;
      const marked = usable.map((one) => (taken.includes(one) ? { ...one, takenBy: key } : one));
      await this.#waiting.set(senderOf(message), marked).catch(() => {});
      // A file that gets its caption by an edit is in the message already.
      return { ...message, ...together([...taken.filter((one) => one.key !== key), message]) };
    });
  }

  /** An edited request with what it got when it first came. */
  async addAgain(edit: Message, key: string): Promise<Message> {
    const taken = (await this.#usable(edit, key)).filter((one) => one.takenBy === key && one.key !== key);
    return taken.length > 0 ? { ...edit, ...together([...taken, edit]) } : edit;
  }

  /** The person has gone on talking to others, so what they sent to nobody in particular was part of that. */
  passOver(message: Message): Promise<void> {
    return this.#senders.run(senderOf(message), async () => {
      const waiting = await this.#stored(message);
      const kept = waiting.filter(({ addressed, takenBy }) => addressed || takenBy);
      if (kept.length < waiting.length) await this.#waiting.set(senderOf(message), kept);
    });
  }

  async #usable(message: Message, key: string): Promise<Waiting[]> {
    const usable: Waiting[] = [];
    for (const one of await this.#stored(message)) {
      const isFresh = (message.at ?? Date.now()) - one.at < WAITS_MS[one.addressed ? 'addressed' : 'unaddressed'];
      const isFree = !one.takenBy || one.takenBy === key || (await this.#hasLetGo(one.takenBy));
      if (isFresh && isFree && !(await isDeleted(this.#seen, one.key))) usable.push(one);
    }
    return usable;
  }

  /** A request that was refused, ignored or just now deleted leaves what it got to the next one. */
  async #hasLetGo(request: string): Promise<boolean> {
    return (await this.#ranNothing(request)) || wasDeletedSince(this.#seen, request, Date.now() - RETYPED_MS);
  }

  /** Here and in `addTo`, a store that fails must not keep a request from being answered. */
  async #stored(message: Message): Promise<Waiting[]> {
    return (await this.#waiting.get(senderOf(message)).catch(() => undefined)) ?? [];
  }
}

function senderOf({ thread, person }: Message): string {
  return `${thread.platform}:${thread.channel}:${person}`;
}

export function together(all: readonly Extras[]): Extras {
  const [files, unread] = [all.flatMap(({ files = [] }) => files), all.flatMap(({ unread = [] }) => unread)];
  return {
    files: files.length > 0 ? files : undefined,
    quoted: all.flatMap(({ quoted }) => quoted || []).join('\n\n') || undefined,
    unread: unread.length > 0 ? unread : undefined,
  };
}
