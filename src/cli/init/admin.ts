import { randomInt } from 'node:crypto';
import { createLog } from '../../app/log.ts';
import { loadPlatforms } from '../../app/platforms.ts';
import { textView } from '../../model/view.ts';
import type { Message } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Config } from '../../settings/config.ts';
import { pause } from '../../util/timers.ts';

export const CODE_MINUTES = 15;
const STOP_TIMEOUT_MS = 5000;

/**
 * Connects to the platform, and resolves with the id of whoever first sends the code that `show` is given. It resolves
 * with nothing if `signal` aborts or the code expires. No message starts any work.
 */
export async function learnAdmin(
  config: Config,
  show: (code: string) => void,
  signal: AbortSignal,
): Promise<string | undefined> {
  const code = String(randomInt(10_000_000, 100_000_000));
  const [connection] = await loadPlatforms(config, { collections: inMemory, log: createLog(config, 'error') });
  if (!connection) throw new Error('The config has no chat platform.');
  const { chat } = connection;
  const done = new AbortController();
  let sender: Message | undefined;
  let lost: Error | undefined;
  const message = async (received: Message): Promise<void> => {
    // The message's digits must be exactly the code, so that nobody can send many guesses in one message.
    if (sender || !received.addressed || received.text.replace(/\D/g, '') !== code) return;
    sender = received;
    done.abort();
  };
  try {
    await chat.start({ message, click: async () => {} }, (error) => {
      lost = error;
      done.abort();
    });
    show(code);
    await pause(CODE_MINUTES * 60_000, AbortSignal.any([signal, done.signal]));
    if (!sender && lost) throw lost;
    const thanks = textView('You are my admin. I will take requests once I have been started.');
    // A failed reply is ignored, because the admin's id is already known.
    if (sender) await chat.post(sender.thread, `init:${code}`, thanks).catch(() => {});
    return sender?.person;
  } finally {
    await Promise.race([chat.stop(), pause(STOP_TIMEOUT_MS)]);
  }
}

/** The adapter's records of one short exchange are not needed later, so `init` and `doctor` open no data folder. */
export const inMemory: Collections = <T>(): Collection<T> => {
  const records = new Map<string, T>();
  return {
    get: async (key) => records.get(key),
    set: async (key, value) => void records.set(key, value),
    delete: async (key) => void records.delete(key),
    async *entries() {
      yield* [...records].sort(([a], [b]) => (a < b ? -1 : 1));
    },
  };
};
