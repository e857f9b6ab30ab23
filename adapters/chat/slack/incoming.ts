import type { SharedFile, Thread } from '../../../src/model/thread.ts';
import type { Click, HistoryMessage, Inbox, Message } from '../../../src/ports/chat.ts';
import { alertText, attachmentText } from './alerts.ts';
import { decodeText } from './decode.ts';
import type { Payload, SlackFile, SlackMessage } from './types.ts';

/** The other subtypes are events about messages, and notices such as joins. */
const CONTENT_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'bot_message'];
const SLACKBOT = 'USLACKBOT';

/** Hands a person's message or click to the inbox, and ignores all else. */
export async function receive(payload: Payload, botUser: string, inbox: Inbox): Promise<void> {
  const message = payload.event && toMessage(payload.event, botUser);
  if (message) await inbox.message(message);
  const click = payload.type === 'block_actions' && toClick(payload);
  if (click) await inbox.click(click);
}

/** An earlier message, unless it is the bot's own or holds nothing. */
export function toHistoryMessage(posted: SlackMessage, channel: string, botUser?: string): HistoryMessage | undefined {
  const { ts, user, attachments = [] } = posted;
  if (!ts || (user && user === botUser) || !CONTENT_SUBTYPES.includes(posted.subtype)) return undefined;
  const person = personOf(posted);
  const { text: typed, addressed } = parseText(posted, channel, botUser);
  // A person's other cards are previews of links, which the person did not write.
  const forwarded = attachments
    .filter((attachment) => attachment.is_share)
    .map((attachment) => attachmentText(attachment).replace(/^/gm, '> '));
  const text = person ? [typed, ...forwarded].join('\n').trim() : alertText(posted);
  const files = filesOf(posted);
  if (!text && !files) return undefined;

  const author = person ?? posted.username ?? posted.bot_profile?.name ?? posted.bot_id ?? 'Slack';
  const byPerson = person !== undefined;
  return { id: ts, at: timeOf(ts), author, byPerson, text, addressed: byPerson && addressed, files };
}

function toMessage(event: SlackMessage, botUser: string): Message | undefined {
  const { type, channel, ts, thread_ts: root = ts } = event;
  const person = personOf(event);
  if ((type !== 'message' && type !== 'app_mention') || !channel || !ts || !root) return undefined;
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

/** A mention arrives as two types of event. Reading it from the text makes them alike, whichever comes first. */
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

function toClick({ user, container = {}, message, actions: [action] = [] }: Payload): Click | undefined {
  const root = container.thread_ts ?? message?.thread_ts ?? container.message_ts;
  if (!user || !action?.value || !container.channel_id || !root) return undefined;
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
