import type { Outbox } from '../board/outbox/outbox.ts';
import type { Chat } from '../ports/chat.ts';

type Named = Parameters<NonNullable<Chat['nameOf']>>[0];

/** A name that could not be learnt is asked for again after this long. */
const ASK_AGAIN_MS = 60_000;

/** The chat platforms, as the dashboard uses them: to write in a thread, and to name its people and its channel. */
export class ConnectedChats {
  readonly #platforms = new Map<string, { chat: Pick<Chat, 'nameOf'>; outbox: Pick<Outbox, 'reply' | 'attach'> }>();
  readonly #names = new Map<string, string | undefined>();
  readonly #onName: () => void;

  constructor(onName: () => void) {
    this.#onName = onName;
  }

  connect(chat: Pick<Chat, 'platform' | 'nameOf'>, outbox: Pick<Outbox, 'reply' | 'attach'>): void {
    this.#platforms.set(chat.platform, { chat, outbox });
    this.#onName();
  }

  outboxOf(platform: string): Pick<Outbox, 'reply' | 'attach'> | undefined {
    return this.#platforms.get(platform)?.outbox;
  }

  /** A slow platform must not hold up the page, so this gives only what is known, and `onName` reports the rest. */
  nameOf(platform: string, of: Named): string | undefined {
    const key = JSON.stringify([platform, of]);
    const asking = this.#names.has(key) ? undefined : this.#platforms.get(platform)?.chat.nameOf?.(of);
    if (asking) void this.#learn(key, asking);
    return this.#names.get(key);
  }

  async #learn(key: string, asking: Promise<string | undefined>): Promise<void> {
    this.#names.set(key, undefined);
    const name = await asking.catch(() => undefined);
    if (!name) return void setTimeout(() => this.#names.delete(key), ASK_AGAIN_MS).unref();
    this.#names.set(key, name);
    this.#onName();
  }
}
