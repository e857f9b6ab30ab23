import { App, type BlockButtonAction, type Receiver } from '@slack/bolt';
import { MAIN_THREAD } from '../../../src/model/thread.ts';
import type { Click, Inbox, Message } from '../../../src/ports/chat.ts';
import { KeyedMutex } from '../../../src/util/keyed-mutex.ts';
import type { NameOf } from '../shared/names.ts';
import { silentLogger } from './client.ts';
import { withNames } from './directory.ts';
import { type BotIds, isDirect, threadOf, toAppMessage, toMessage } from './messages.ts';
import type { SlackMessage } from './types.ts';

/** An edit or a deletion is a message event too, which carries the message that it is about. */
type MessageEvent = SlackMessage & { message?: SlackMessage; previous_message?: SlackMessage; deleted_ts?: string };

interface Listener {
  botIds: BotIds;
  inbox: Inbox;
  names: NameOf;
}

/** The Bolt app that hands messages and clicks to the inbox. A listener rejects when the inbox does. */
export function createApp(receiver: Receiver, listener: Listener): App {
  const app = new App({
    receiver,
    // Bolt gets no token, so it makes no calls. Given one, it would run `auth.test` without our proxy.
    authorize: async () => ({}),
    // `toMessage` already drops the bot's own messages, and nothing here uses Bolt's conversation state.
    ignoreSelf: false,
    convoStore: false,
    logger: silentLogger,
  });
  const channels = new KeyedMutex();
  const onMessage = async ({ event }: { event: object }): Promise<void> => {
    const { channel = '', message: changed = event }: MessageEvent = event;
    // Reading may wait for a name, and what comes next in the channel must not overtake it.
    const message = await channels.run(channel, () => read({ ...changed, channel }, listener));
    await deliver(event, message, listener);
  };
  app.event('message', onMessage);
  app.event('app_mention', onMessage);
  app.action<BlockButtonAction>({ type: 'block_actions' }, async ({ body }) => {
    const click = toClick(body);
    if (click) await listener.inbox.click(click);
  });
  return app;
}

/** `message` is what a person wrote, as it reads after this event. */
async function deliver(event: MessageEvent, message: Message | undefined, { botIds, inbox }: Listener): Promise<void> {
  const { channel = '', subtype, message: now, previous_message: before } = event;
  // A deleted message that has replies is not removed, but changed into a tombstone.
  const deleted = now?.subtype === 'tombstone' ? now.ts : event.deleted_ts;
  if (deleted) return inbox.deleted?.({ platform: 'slack', channel, id: deleted });
  if (subtype === 'message_changed') {
    // Slack also changes a message by itself, as when it adds a link's preview.
    const isRewritten = now?.edited && (now.text !== before?.text || now.edited.ts !== before?.edited?.ts);
    return message && isRewritten ? inbox.edited?.(message) : undefined;
  }
  // An edit repeats the `app_mention`, beside its `message_changed`.
  if (event.edited) return;
  if (message) return inbox.message(message);
  const alert = toAppMessage(event, botIds);
  if (alert) await inbox.appMessage?.(alert);
}

/** Names are looked up only for what is addressed to the bot, which is a small part of all that it hears. */
async function read(raw: SlackMessage, { botIds, names }: Listener): Promise<Message | undefined> {
  const message = toMessage(raw, botIds);
  return message?.addressed
    ? toMessage({ ...raw, text: await withNames(raw.text ?? '', botIds, names) }, botIds)
    : message;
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
