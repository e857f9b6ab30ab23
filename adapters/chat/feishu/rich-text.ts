import type { Findings } from '../shared/findings.ts';
import { asOneWord } from '../shared/names.ts';
import { fileRef } from './download.ts';

/** The fields that we read, of a whole message or of one node of rich text. */
export interface Node {
  tag?: string;
  text?: string;
  title?: string;
  content?: Node[][];
  content_v2?: Node[][];
  files?: Node[];
  href?: string;
  language?: string;
  user_id?: string;
  user_name?: string;
  emoji_type?: string;
  image_key?: string;
  file_key?: string;
  file_name?: string;
  is_folder?: boolean;
}

export interface Reading {
  found: Findings;
  /** The message to download files from. A forwarded message has none: Feishu lets no app fetch its files. */
  messageId?: string;
  /** The placeholder for a mention, which rich text names by that placeholder or by an open id. */
  mentionKey(id: string): string | undefined;
  resolveMentions(text: string): string;
}

const LINK = /\[([^[\]\n]+)\]\(((?:https?:\/\/|mailto:)[^\s()]+)\)/g;
const MARKDOWN_IMAGE = /!\[[^[\]\n]*\]\((img_[\w-]+)\)/g;
const MARKDOWN_MENTION = /<at [^<>]*?id="?([@\w]+)[^<>]*>[^<>]*<\/at>/g;

/** The text of a `post`. `content_v2` repeats `content`, so it is read only when it stands alone. */
export function postText(post: Node, reading: Reading): string {
  // An app's rich text may come once for each language.
  const [body = post] = [post, ...Object.values(post)].filter((one): one is Node => one?.content ?? one?.content_v2);
  const { title, content = [], content_v2 = [] } = body;
  const lines = (content.flat().length > 0 ? content : content_v2).map((line) => lineOf(line, reading));
  for (const file of post.files ?? body.files ?? []) addResource(file, reading);
  return [...(title ? [title] : []), ...lines].join('\n');
}

/** A video has both keys, and its image is only the cover. Feishu gives an image no name and no format. */
export function addResource({ file_key, file_name, image_key, is_folder }: Node, { found, messageId }: Reading): '' {
  const [kind, key] = file_key ? (['file', file_key] as const) : (['image', image_key] as const);
  if (is_folder) return found.skip(`folder ${file_name ?? ''}`);
  if (!messageId) return found.skip(`forwarded ${kind} ${file_name ?? ''}`);
  if (!key) return found.skip(file_name ?? kind);
  const name = file_name || `${kind}-${found.files.length + 1}${kind === 'image' ? '.png' : ''}`;
  found.files.push({ name, ref: fileRef(kind, messageId, key) });
  return '';
}

/** Feishu makes a link of anything like a host name, such as setup.py. A link that the person made keeps its target. */
function isAutoLink(label: string, href: string): boolean {
  return ['', 'http://', 'https://', 'mailto:'].some((scheme) =>
    [href, href.replace(/\/$/, '')].includes(scheme + label),
  );
}

export function withoutAutoLinks(text: string): string {
  return text.replace(LINK, (link, label: string, href: string) => (isAutoLink(label, href) ? label : link));
}

function lineOf(nodes: Node[], reading: Reading): string {
  const { resolveMentions } = reading;
  let line = '';
  let words = '';
  for (const node of nodes) {
    if (node.tag !== 'code_block') words += inlineOf(node, reading);
    else {
      const before = line + resolveMentions(words);
      line = `${before}${before && !before.endsWith('\n') ? '\n' : ''}${fenced(node)}\n`;
      words = '';
    }
  }
  return words ? line + resolveMentions(words) : line.trimEnd();
}

function inlineOf(node: Node, reading: Reading): string {
  const { tag = 'text', text = '', href = '', user_id = '', user_name, emoji_type } = node;
  switch (tag) {
    case 'text':
      return text;
    case 'md':
      return text
        .replace(MARKDOWN_MENTION, (_mention, id: string) => reading.mentionKey(id) ?? `@${id}`)
        .replace(MARKDOWN_IMAGE, (_image, image_key: string) => addResource({ image_key }, reading));
    case 'a':
      return !href || isAutoLink(text, href) ? text : text ? `[${text}](${href})` : href;
    case 'at':
      return reading.mentionKey(user_id) ?? `@${asOneWord(user_name || user_id)}`;
    case 'emotion':
      return `:${emoji_type}:`;
    case 'hr':
      return '---';
    case 'img':
    case 'media':
    case 'file':
      return addResource(node, reading);
    default:
      return reading.found.skip(tag) + text;
  }
}

function fenced({ text = '', language = '' }: Node): string {
  let fence = '```';
  while (text.includes(fence)) fence += '`';
  const name = language === 'PLAIN_TEXT' ? '' : language.toLowerCase();
  return `${fence}${name}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}
