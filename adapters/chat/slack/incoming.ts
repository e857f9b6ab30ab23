import { App, type BlockButtonAction, type Receiver } from '@slack/bolt';
import type { SharedFile, Thread } from '../../../src/model/thread.ts';
import type { Click, HistoryMessage, Inbox, Message } from '../../../src/ports/chat.ts';
import { alertText, attachmentText } from './alerts.ts';
import { silentLogger } from './client.ts';
import { decodeText } from './decode.ts';
import type { SlackFile, SlackMessage } from './types.ts';

/** The subtypes that someone wrote. The others are edits, deletions and notices such as joins. */
const CONTENT_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'bot_message'];
const SLACKBOT = 'USLACKBOT';

/** The Bolt app that hands people's messages and clicks to the inbox. A listener rejects when the inbox does. */
export function createApp(receiver: Receiver, botUser: string, inbox: Inbox): App {
  const app = new App({
    receiver,
    // Bolt gets no token, so it makes no calls. Given one, it would run `auth.test` without our proxy.
    authorize: async () => ({ botUserId: botUser }),
    // `toMessage` already drops the bot's own messages, and nothing here uses Bolt's conversation state.
    ignoreSelf: false,
    convoStore: false,
    logger: silentLogger,
  });
  const onMessage = async ({ event }: { event: object }): Promise<void> => {
    const message = toMessage(event, botUser);
    if (message) await inbox.message(message);
  };
  app.event('message', onMessage);
  app.event('app_mention', onMessage);
  app.action<BlockButtonAction>({ type: 'block_actions' }, async ({ body }) => {
    const click = toClick(body);
    if (click) await inbox.click(click);
  });
  return app;
}

/** Converts a message of a thread's history. Returns undefined for the bot's own messages and for empty ones. */
export function toHistoryMessage(raw: SlackMessage, channel: string, botUser?: string): HistoryMessage | undefined {
  const { ts, user, attachments = [] } = raw;
  if (!ts || (user && user === botUser) || !CONTENT_SUBTYPES.includes(raw.subtype)) return undefined;
  const person = personOf(raw);
  const { text: typed, addressed } = parseText(raw, channel, botUser);
  // Only forwarded messages are kept. A person's other attachments are link previews, which they did not write.
  const forwarded = attachments
    .filter((attachment) => attachment.is_share)
    .map((attachment) => attachmentText(attachment).replace(/^/gm, '> '));
  const text = person ? [typed, ...forwarded].join('\n').trim() : alertText(raw);
  const files = filesOf(raw);
  if (!text && !files) return undefined;

  const author = person ?? raw.username ?? raw.bot_profile?.name ?? raw.bot_id ?? 'Slack';
  const byPerson = person !== undefined;
  return { id: ts, at: timeOf(ts), author, byPerson, text, addressed: byPerson && addressed, files };
}

function toMessage(event: SlackMessage, botUser: string): Message | undefined {
  const { channel, ts, thread_ts: root = ts } = event;
  const person = personOf(event);
  if (!channel || !ts || !root) return undefined;
  if (!person || person === botUser || event.edited || !CONTENT_SUBTYPES.includes(event.subtype)) return undefined;
  return {
    thread: threadOf(channel, root),
    id: ts,
    person,
    ...parseText(event, channel, botUser),
    direct: isDirect(channel) || undefined,
    at: timeOf(ts),
    isReply: root !== ts || undefined,
    files: filesOf(event),
  };
}

function personOf({ user, bot_id, subtype }: SlackMessage): string | undefined {
  return bot_id || subtype === 'bot_message' || user === SLACKBOT ? undefined : user;
}

/** A mention arrives as both `message` and `app_mention`. Detecting it in the text gives both the same result. */
function parseText(
  { text = '' }: SlackMessage,
  channel: string,
  botUser?: string,
): Pick<Message, 'text' | 'addressed'> {
  const rest = text.replace(new RegExp(`<@${botUser}(?:\\|[^>]*)?>[ \\u00a0]?`, 'g'), '');
  return { text: decodeText(rest).trim(), addressed: rest !== text || isDirect(channel) };
}

function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}

function timeOf(ts: string): number {
  return Math.floor(Number(ts) * 1000);
}

function filesOf({ files = [] }: SlackMessage): SharedFile[] | undefined {
  const present = files.filter(({ mode }) => mode !== 'tombstone').map(sharedFile);
  return present.length > 0 ? present : undefined;
}

/** In a channel shared with another organisation, a file can come as a bare id. */
function sharedFile({ id = '', name, title, size, url_private, url_private_download }: SlackFile): SharedFile {
  return { name: name ?? title ?? id, bytes: size, ref: url_private_download ?? url_private ?? id };
}

function toClick({ user, container, message, actions: [action] }: BlockButtonAction): Click | undefined {
  const root = container.thread_ts ?? message?.thread_ts ?? container.message_ts;
  if (!action?.value || !container.channel_id || !root) return undefined;
  return {
    thread: threadOf(container.channel_id, root),
    id: `${user.id}:${action.action_ts}`,
    person: user.id,
    action: action.value,
  };
}

function threadOf(channel: string, id: string): Thread {
  return { platform: 'slack', channel, id };
}
