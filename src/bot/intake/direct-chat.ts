import { MAIN_THREAD } from '../../model/thread.ts';
import type { Message } from '../../ports/chat.ts';
import { isLocal } from '../../settings/access.ts';
import type { Config } from '../../settings/config.ts';

/**
 * Under `directChat: continuous` all of a direct chat is one thread. Its history is not read, since only the bot and
 * one person have written there, and the thread's memory has what they said.
 */
export function inItsThread(message: Message, { directChat }: Pick<Config, 'directChat'>): Message {
  const { thread, direct } = message;
  if (!direct || directChat !== 'continuous' || isLocal(thread.platform)) return message;
  return { ...message, thread: { ...thread, id: MAIN_THREAD }, isReply: false };
}
