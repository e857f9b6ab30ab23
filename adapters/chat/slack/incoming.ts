import { App, type BlockButtonAction, type Receiver } from '@slack/bolt';
import { MAIN_THREAD } from '../../../src/model/thread.ts';
import type { Click, Inbox } from '../../../src/ports/chat.ts';
import { silentLogger } from './client.ts';
import { type BotIds, isDirect, threadOf, toAppMessage, toMessage } from './messages.ts';
import type { SlackMessage } from './types.ts';

/** An edit or a deletion is a message event too, which carries the message that it is about. */
type MessageEvent = SlackMessage & { message?: SlackMessage; previous_message?: SlackMessage; deleted_ts?: string };

/** The Bolt app that hands messages and clicks to the inbox. A listener rejects when the inbox does. */
export function createApp(receiver: Receiver, botIds: BotIds, inbox: Inbox): App {
  const app = new App({
    receiver,
    // Bolt gets no token, so it makes no calls. Given one, it would run `auth.test` without our proxy.
    authorize: async () => ({}),
    // `toMessage` already drops the bot's own messages, and nothing here uses Bolt's conversation state.
    ignoreSelf: false,
    convoStore: false,
    logger: silentLogger,
  });
  const onMessage = ({ event }: { event: object }): Promise<void> => receive(event, botIds, inbox);
  app.event('message', onMessage);
  app.event('app_mention', onMessage);
  app.action<BlockButtonAction>({ type: 'block_actions' }, async ({ body }) => {
    const click = toClick(body);
    if (click) await inbox.click(click);
  });
  return app;
}

async function receive(event: MessageEvent, botIds: BotIds, inbox: Inbox): Promise<void> {
  const { channel = '', subtype, message: now, previous_message: before } = event;
  // A deleted message that has replies is not removed, but changed into a tombstone.
  const deleted = now?.subtype === 'tombstone' ? now.ts : event.deleted_ts;
  if (deleted) return inbox.deleted?.({ platform: 'slack', channel, id: deleted });
  if (subtype === 'message_changed') {
    // Slack also changes a message by itself, as when it adds a link's preview.
    const isRewritten = now?.edited && (now.text !== before?.text || now.edited.ts !== before?.edited?.ts);
    const message = isRewritten && toMessage({ ...now, channel }, botIds);
    return message ? inbox.edited?.(message) : undefined;
  }
  // An edit repeats the `app_mention`, beside its `message_changed`.
  if (event.edited) return;
  const message = toMessage(event, botIds);
  if (message) return inbox.message(message);
  const alert = toAppMessage(event, botIds);
  if (alert) await inbox.appMessage?.(alert);
}

function toClick({ user, container, message, actions: [action] }: BlockButtonAction): Click | undefined {
  const { channel_id: channel, message_ts: ts } = container;
  const root = container.thread_ts ?? message?.thread_ts ?? ts;
  if (!action?.value || !channel || !root) return undefined;
  return {
    thread: threadOf(channel, root === ts && isDirect(channel) ? MAIN_THREAD : root),
    id: `${user.id}:${action.action_ts}`,
    person: user.id,
    action: action.value,
  };
}
