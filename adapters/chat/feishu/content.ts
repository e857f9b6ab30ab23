import { asQuote, type Content, Findings, joinLines } from '../shared/findings.ts';
import { asOneWord } from '../shared/names.ts';
import { cardText } from './card-text.ts';
import { addResource, type Node, postText, type Reading, withoutAutoLinks } from './rich-text.ts';

/** A message's body, from an event or from the API. */
export interface MessageBody {
  id: string;
  type: string;
  /** JSON, of a shape that depends on `type`. */
  content: string;
  mentions?: Mention[];
  /** The messages inside a `merge_forward`, which take a call of their own to fetch. */
  forwarded?: (MessageBody & { author: string })[];
}

/** Its id is an object in events, and a string in the API. */
interface Mention {
  key: string;
  id?: string | { open_id?: string };
  name?: string;
}

/** The fields of the kinds that are neither text nor a file. */
interface Shared extends Node {
  summary?: string | Node;
  topic?: string;
  options?: string[];
  name?: string;
  latitude?: string;
  longitude?: string;
  start_time?: string;
  end_time?: string;
  due_time?: string;
}

const PLACEHOLDER = /(@_user_\d+|@_all\b)([ \u00a0]?)/g;
const TYPED = ['text', 'post'];
/** Plainer names for kinds that hold only an id, or nothing that an agent could use. */
const UNREAD_NAMES: Record<string, string> = {
  share_chat: 'group card',
  share_user: 'contact card',
  hongbao: 'red packet',
};

/** Reads the text as typed, without mentions of the bot, and all that came with it. */
export function parseContent(body: MessageBody, botIds: readonly string[]): Content {
  const found = new Findings();
  const text = textOf(body, botIds, { found, messageId: body.id });
  if (TYPED.includes(body.type)) return { text, ...found.extras };
  found.quote(text);
  return { text: '', ...found.extras };
}

export function mentionsBot({ mentions }: Pick<MessageBody, 'mentions'>, botIds: readonly string[]): boolean {
  return mentions?.some((mention) => botIds.includes(idOf(mention))) ?? false;
}

function idOf({ id }: Mention): string {
  return (typeof id === 'object' ? id?.open_id : id) ?? '';
}

function textOf(body: MessageBody, botIds: readonly string[], into: Pick<Reading, 'found' | 'messageId'>): string {
  const { type, content, mentions, forwarded } = body;
  if (type === 'merge_forward') {
    if (!forwarded?.length) return into.found.skip('forwarded messages');
    const inner = { found: into.found };
    return joinLines(forwarded.flatMap((one) => [`${one.author}:`, asQuote(textOf(one, [], inner))]));
  }
  const resolveMentions = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, key: string, space: string) => {
      const mention = mentions?.find((known) => known.key === key);
      if (!mention) return key === '@_all' ? `@all${space}` : whole;
      return botIds.includes(idOf(mention)) ? '' : `@${asOneWord(mention.name ?? '')}${space}`;
    });
  const mentionKey = (id: string): string | undefined =>
    id.startsWith('@_') ? id : mentions?.find((known) => idOf(known) === id)?.key;
  try {
    return read(type, JSON.parse(content), { ...into, mentionKey, resolveMentions }).trim();
  } catch {
    return into.found.skip(type);
  }
}

function read(type: string, body: Shared, reading: Reading): string {
  const { found, resolveMentions } = reading;
  switch (type) {
    case 'text':
      return resolveMentions(withoutAutoLinks(body.text ?? ''));
    case 'post':
      return postText(body, reading);
    case 'interactive':
      return resolveMentions(cardText(body, found)) || found.skip('card');
    case 'image':
    case 'file':
    case 'audio':
    case 'media':
    case 'video':
      return addResource(body, reading);
    case 'folder':
      return addResource({ ...body, is_folder: true }, reading);
    case 'location':
      return `Location: ${body.name} (${body.latitude}, ${body.longitude})`;
    case 'todo':
      return joinLines([`Task: ${postText(body.summary as Node, reading)}`, timeLine('Due', body.due_time)]);
    case 'vote':
      return joinLines([`Poll: ${body.topic}`, ...(body.options ?? []).map((option) => `- ${option}`)]);
    case 'calendar':
    case 'general_calendar':
    case 'share_calendar_event':
    case 'video_chat':
      return joinLines([
        `Meeting: ${body.summary ?? body.topic}`,
        timeLine('From', body.start_time),
        timeLine('Until', body.end_time),
      ]);
    // A notice such as a join, which nobody sent.
    case 'system':
      return '';
    default:
      return found.skip(UNREAD_NAMES[type] ?? type);
  }
}

function timeLine(label: string, ms: string | undefined): string | undefined {
  return Number(ms) > 0 ? `${label}: ${new Date(Number(ms)).toISOString()}` : undefined;
}
