import type { SharedFile } from '../../../src/model/thread.ts';
import { fileRef } from './download.ts';

/** A message's body, from an event or from the API. A mention's id is an object in events and a string in the API. */
export interface MessageBody {
  id: string;
  type: string;
  /** JSON, of a shape that depends on `type`. */
  content: string;
  mentions?: { key: string; id?: string | { open_id?: string }; name?: string }[];
}

export interface Content {
  text: string;
  files: SharedFile[];
  mentionsBot: boolean;
}

/** The fields that we read, of a whole message or of one node of rich text. */
interface Node {
  tag?: string;
  text?: string;
  title?: string;
  content?: Node[][];
  href?: string;
  language?: string;
  user_id?: string;
  user_name?: string;
  emoji_type?: string;
  image_key?: string;
  file_key?: string;
  file_name?: string;
}

const PLACEHOLDER = /(@_user_\d+|@_all\b)([ \u00a0]?)/g;
const LINK = /\[([^[\]\n]+)\]\(((?:https?:\/\/|mailto:)[^\s()]+)\)/g;
const CARD_TEXT = ['title', 'text', 'content', 'href', 'url'];
const CARD_NON_TEXT = ['config', 'behaviors', 'value', 'confirm'];

/** Extracts the text as typed, without mentions of the bot, and the files. Unreadable content gives empty text. */
export function parseContent({ id, type, content, mentions }: MessageBody, botIds: readonly string[]): Content {
  const isBot = ({ id }: NonNullable<MessageBody['mentions']>[number]): boolean =>
    botIds.includes((typeof id === 'object' ? id?.open_id : id) ?? '');
  const resolveMentions = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, key: string, space: string) => {
      const mention = mentions?.find((known) => known.key === key);
      if (!mention) return key === '@_all' ? `@all${space}` : whole;
      return isBot(mention) ? '' : `@${mention.name ?? ''}${space}`;
    });
  const mentionsBot = mentions?.some(isBot) ?? false;
  try {
    const { text, nodes } = read(type, JSON.parse(content), resolveMentions);
    return { text: text.trim(), files: filesIn(nodes, id), mentionsBot };
  } catch {
    return { text: '', files: [], mentionsBot };
  }
}

function read(type: string, body: Node, resolveMentions: (text: string) => string): { text: string; nodes: Node[] } {
  switch (type) {
    case 'text':
      return { text: resolveMentions(withoutAutoLinks(body.text ?? '')), nodes: [] };
    case 'post': {
      // An app's rich text may come once for each language.
      const { title, content = [] }: Node = body.content ? body : (Object.values(body)[0] ?? {});
      const lines = content.map((line) => lineOf(line, resolveMentions));
      return { text: [...(title ? [title] : []), ...lines].join('\n'), nodes: content.flat() };
    }
    case 'interactive':
      return { text: resolveMentions(cardTexts(body).join('\n')), nodes: [] };
    case 'image':
    case 'file':
    case 'media':
    case 'audio':
      return { text: '', nodes: [body] };
    default:
      return { text: '', nodes: [] };
  }
}

/** Feishu makes a link of anything like a host name, such as setup.py. A link that the person made keeps its target. */
function isAutoLink(label: string, href: string): boolean {
  return ['', 'http://', 'https://', 'mailto:'].some((scheme) =>
    [href, href.replace(/\/$/, '')].includes(scheme + label),
  );
}

function withoutAutoLinks(text: string): string {
  return text.replace(LINK, (link, label: string, href: string) => (isAutoLink(label, href) ? label : link));
}

function lineOf(nodes: Node[], resolveMentions: (text: string) => string): string {
  let line = '';
  let words = '';
  for (const node of nodes) {
    if (node.tag !== 'code_block') words += inlineOf(node);
    else {
      const before = line + resolveMentions(words);
      line = `${before}${before && !before.endsWith('\n') ? '\n' : ''}${fenced(node)}\n`;
      words = '';
    }
  }
  return words ? line + resolveMentions(words) : line.trimEnd();
}

function inlineOf({ tag, text = '', href = '', user_id = '', user_name, emoji_type }: Node): string {
  switch (tag) {
    case 'a':
      return !href || isAutoLink(text, href) ? text : text ? `[${text}](${href})` : href;
    case 'at':
      return user_id.startsWith('@_') ? user_id : `@${user_name || user_id}`;
    case 'emotion':
      return `:${emoji_type}:`;
    case 'hr':
      return '---';
    default:
      return text;
  }
}

function fenced({ text = '', language = '' }: Node): string {
  let fence = '```';
  while (text.includes(fence)) fence += '`';
  const name = language === 'PLAIN_TEXT' ? '' : language.toLowerCase();
  return `${fence}${name}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}

/** Collects a card's text. Both card versions have many shapes, but all keep text under a few field names. */
function cardTexts(value: unknown, name = ''): string[] {
  if (typeof value === 'string') return CARD_TEXT.includes(name) && value.trim() ? [value] : [];
  if (typeof value !== 'object' || value === null || CARD_NON_TEXT.includes(name)) return [];
  return Object.entries(value).flatMap(([key, inner]) => cardTexts(inner, key));
}

function filesIn(nodes: Node[], messageId: string): SharedFile[] {
  return nodes
    .filter((node) => node.file_key || node.image_key)
    .map(({ file_key, file_name, image_key = '' }, at) =>
      // A video has both keys, and its image is only the cover. Feishu gives an image no name and no format.
      file_key
        ? { name: file_name || `file-${at + 1}`, ref: fileRef('file', messageId, file_key) }
        : { name: `image-${at + 1}.png`, ref: fileRef('image', messageId, image_key) },
    );
}
