import type { Outbox } from '../../board/outbox/outbox.ts';
import type { ThreadOpener } from '../../board/outbox/thread-opener.ts';
import type { Text } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import { textView, type View } from '../../model/view.ts';
import { ChatError } from '../../ports/chat.ts';
import { messageOf } from '../../util/strings.ts';

interface Platform {
  opener: Pick<ThreadOpener, 'open'>;
  outbox: Pick<Outbox, 'reply'>;
}

/** Where the bot speaks first: the channels of every connected platform. */
export class Channels {
  readonly #platforms = new Map<string, Platform>();

  connect(name: string, platform: Platform): void {
    this.#platforms.set(name, platform);
  }

  /** The config does not say which platform a channel is on, so each is asked in turn. Fails with a `ChatError`. */
  async openThread(channel: string, key: string, view: View): Promise<Thread> {
    const errors: unknown[] = [];
    for (const { opener } of this.#platforms.values()) {
      try {
        return await opener.open(channel, key, view);
      } catch (error) {
        errors.push(error);
      }
    }
    const mayPass = errors.some((error) => !(error instanceof ChatError) || error.isTransient);
    const reasons = new Set(errors.map((error) => messageOf(error).replace(/\.$/, '')));
    const why = [...reasons].join('; ') || 'no chat platform is connected';
    throw new ChatError(mayPass ? 'unavailable' : 'thread_gone', why);
  }

  tell(thread: Thread, key: string, text: Text): void {
    void this.#platforms.get(thread.platform)?.outbox.reply(thread, `reply:${key}`, textView(text));
  }
}
