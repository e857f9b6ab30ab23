import type { Thread } from '../../../src/model/thread.ts';
import type { AppMessage, HistoryMessage, Message } from '../../../src/ports/chat.ts';
import { type Content, isBlank, withQuoteInText } from '../shared/findings.ts';
import { appContent, personContent } from './content.ts';
import type { SlackMessage } from './types.ts';

/** The bot's user id and its bot id. Either can stand in a mention. */
export type BotIds = readonly string[];

/** The subtypes that someone wrote. */
const WRITTEN = [undefined, 'file_share', 'thread_broadcast', 'reply_broadcast', 'me_message', 'bot_message'];
/** The subtypes in which Slack reports what happened, such as a join. Any subtype on neither list is named as unread. */
const NOTICE =
  /^(?:channel_|group_|message_|bot_(?!message)|(?:un)?pinned_item|reminder_add|tombstone|joiner_|sh_room_)/;
const SLACK_ITSELF = ['USLACKBOT', 'USLACK'];
const CODE = '```[^]*?```|`[^`\\n]+`';

/** Returns undefined unless a person wrote it. */
export function toMessage(raw: SlackMessage, botIds: BotIds): Message | undefined {
  const place = placeOf(raw, botIds);
  const person = personOf(raw);
  if (!place || !person) return undefined;
  const direct = isDirect(place.thread.channel);
  // A mention arrives as both `message` and `app_mention`. Detecting it in the text gives both the same result.
  const text = withoutMentions(raw.text ?? '', botIds);
  const addressed = direct || text !== (raw.text ?? '');
  // With no text left, the rich text block would be read instead, and it still has the mention.
  const blocks = raw.text && !text ? raw.blocks?.filter(({ type }) => type !== 'rich_text') : raw.blocks;
  const content = unknownKind(raw) ?? personContent({ ...raw, text, blocks });
  return { ...place, person, ...content, addressed, direct: direct || undefined };
}

/** Returns undefined unless another app wrote it. */
export function toAppMessage(raw: SlackMessage, botIds: BotIds): AppMessage | undefined {
  const place = placeOf(raw, botIds);
  if (!place || personOf(raw)) return undefined;
  const app = [raw.app_id ?? raw.bot_profile?.app_id, raw.bot_id, raw.user].flatMap((id) => id ?? []);
  return { ...place, app, ...(unknownKind(raw) ?? appContent(raw)) };
}

/** Returns undefined for the bot's own messages, for notices and for empty messages. */
export function toHistoryMessage(raw: SlackMessage, botIds: BotIds): HistoryMessage | undefined {
  const written = toMessage(raw, botIds);
  const message = written ?? toAppMessage(raw, botIds);
  if (!message || isBlank(message)) return undefined;
  const { text, files, unread } = withQuoteInText(message);
  const author = written?.person ?? raw.username ?? raw.bot_profile?.name ?? raw.bot_id ?? 'Slack';
  const addressed = written?.addressed ?? false;
  return { id: message.id, at: timeOf(message.id), author, byPerson: !!written, text, addressed, files, unread };
}

function placeOf(raw: SlackMessage, botIds: BotIds): Pick<Message, 'thread' | 'id' | 'at' | 'isReply'> | undefined {
  const { channel, ts, thread_ts: root = ts, user = '', bot_id = '', subtype = '', hidden } = raw;
  if (!channel || !ts || !root || hidden || NOTICE.test(subtype)) return undefined;
  if (botIds.includes(user) || botIds.includes(bot_id)) return undefined;
  return { thread: threadOf(channel, root), id: ts, at: timeOf(ts), isReply: root !== ts || undefined };
}

function personOf({ user = '', bot_id, subtype }: SlackMessage): string | undefined {
  return !user || bot_id || subtype === 'bot_message' || SLACK_ITSELF.includes(user) ? undefined : user;
}

/** The text of an unknown subtype may be Slack's own sentence, so it is never taken for a request. */
function unknownKind({ subtype }: SlackMessage): Content | undefined {
  return WRITTEN.includes(subtype) ? undefined : { text: '', unread: [String(subtype)] };
}

/** A mention inside code is something to show, and addresses nobody. */
function withoutMentions(text: string, botIds: BotIds): string {
  const mention = `([*_~]?)<@(?:${botIds.join('|')})(?:\\|[^>]*)?>\\2[ \\u00a0]?`;
  return text.replace(new RegExp(`(${CODE})|${mention}`, 'g'), '$1');
}

export function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}

function timeOf(ts: string): number {
  return Math.floor(Number(ts) * 1000);
}

export function threadOf(channel: string, id: string): Thread {
  return { platform: 'slack', channel, id };
}
