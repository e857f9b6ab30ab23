import { randomInt } from 'node:crypto';
import { createLog } from '../../app/log.ts';
import { textView } from '../../model/view.ts';
import type { Chat, Message } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Config } from '../../settings/config.ts';
import { pause } from '../../util/timers.ts';

export const CODE_MINUTES = 15;
const FAREWELL_MS = 5000;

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
  const chat = await chatOf(config);
  const over = new AbortController();
  let sender: Message | undefined;
  let lost: Error | undefined;
  const message = async (heard: Message): Promise<void> => {
    // One number to a message, or a long list of guesses would count as one.
    if (sender || !heard.addressed || heard.text.replace(/\D/g, '') !== code) return;
    sender = heard;
    over.abort();
  };
  try {
    await chat.start({ message, click: async () => {} }, (error) => {
      lost = error;
      over.abort();
    });
    show(code);
    await pause(CODE_MINUTES * 60_000, AbortSignal.any([signal, over.signal]));
    if (!sender && lost) throw lost;
    const thanks = textView('You are my admin. I will take requests once I have been started.');
    // The id is known whether or not this arrives.
    if (sender) await chat.post(sender.thread, `init:${code}`, thanks).catch(() => {});
    return sender?.person;
  } finally {
    await Promise.race([chat.stop(), pause(FAREWELL_MS)]);
  }
}

async function chatOf(config: Config): Promise<Chat> {
  const { slack, feishu, language } = config;
  const log = createLog(config, 'error');
  if (slack) return (await import('../../../adapters/chat/slack/index.ts')).createSlackChat({ ...slack, log });
  if (!feishu) throw new Error('The config has no chat platform.');
  const { createFeishuChat } = await import('../../../adapters/chat/feishu/index.ts');
  return createFeishuChat({ ...feishu, language, log, collections: inMemory });
}

/** Nothing of this conversation is worth a data folder. */
const inMemory: Collections = <T>(): Collection<T> => {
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
