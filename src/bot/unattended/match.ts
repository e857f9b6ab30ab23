import type { AppMessage } from '../../ports/chat.ts';
import type { Trigger } from '../../settings/schema.ts';

/** Only the first message of a thread counts, so an app that answers the bot's board cannot start a loop. */
export function setsOff(
  { thread, app, text, isReply }: AppMessage,
  trigger: Pick<Trigger, 'channel' | 'app' | 'match'>,
): boolean {
  const matches = text.toLowerCase().includes(trigger.match?.toLowerCase() ?? '');
  return !isReply && thread.channel === trigger.channel && app.includes(trigger.app) && matches;
}
