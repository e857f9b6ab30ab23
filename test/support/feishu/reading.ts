import { Lexer, type MarkedToken, type Token } from 'marked';
import type { Stored } from './tenant.ts';

/** Any piece of a card, loosely: the stand-in has to read wrong payloads too. */
export interface Node {
  tag: string;
  element_id?: string;
  content?: string;
  type?: string;
  text?: Node;
  elements?: Node[];
  columns?: Node[];
  confirm?: { title?: Node; text?: Node };
  behaviors?: { type: string; value?: { action?: string } }[];
}

export interface Card {
  schema?: string;
  config?: { update_multi?: boolean; summary?: { content?: string } };
  body?: { elements?: Node[] };
}

/** One of the bot's cards as a person sees it, at the moment of asking. */
export interface Reply {
  channel: string;
  /** Its message id. */
  ts: string;
  thread: string;
  /** The card's elements. */
  blocks: Node[];
  /** All that is visible but the buttons. A mention reads `@UALICE`. */
  text: string;
  /** What the list of chats shows. */
  fallback: string;
  buttons: string[];
  /** The value behind each of `buttons`. */
  actions: string[];
  /** The `text` of each earlier version, oldest first. */
  history: string[];
  /** Everyone whom any version has mentioned live: open ids, `all`. */
  pings: string[];
}

/** Every poll reads a card again, and parsing the Markdown of all its versions is slow. */
const lastRead = new WeakMap<Stored, { content: string; edits: number; reply: Reply }>();

export function read(message: Stored): Reply {
  const { content, earlier } = message;
  const last = lastRead.get(message);
  const reply = last?.content === content && last.edits === earlier.length ? last.reply : parse(message);
  lastRead.set(message, { content, edits: earlier.length, reply });
  return reply;
}

function parse({ channel, ts, thread, content, earlier }: Stored): Reply {
  const card: Card = JSON.parse(content);
  const before: Card[] = earlier.map((version) => JSON.parse(version));
  const buttons = buttonsIn(card);
  return {
    channel,
    ts,
    thread,
    blocks: card.body?.elements ?? [],
    text: visibleText(card),
    fallback: card.config?.summary?.content ?? '',
    buttons: buttons.map((button) => button.text?.content ?? ''),
    actions: buttons.map((button) => button.behaviors?.[0]?.value?.action ?? ''),
    history: before.map(visibleText),
    pings: [...new Set([...before, card].flatMap(pingsOf))],
  };
}

/** Every element and every text inside one, in reading order. */
export function nodesOf(card: Card): Node[] {
  const walk = (node: Node | undefined): Node[] => {
    if (!node) return [];
    const { text, confirm, columns = [], elements = [] } = node;
    return [node, ...[text, confirm?.title, confirm?.text, ...columns, ...elements].flatMap(walk)];
  };
  return (card.body?.elements ?? []).flatMap(walk);
}

export function buttonsIn(card: Card): Node[] {
  return nodesOf(card).filter((node) => node.tag === 'button');
}

export function markdownIn(card: Card): string[] {
  return nodesOf(card).flatMap(({ tag, content = '' }) => (tag === 'markdown' || tag === 'lark_md' ? content : []));
}

/** It assumes the worst: that a tag is live even inside code. */
export function pingsOf(card: Card): string[] {
  const tags = markdownIn(card).flatMap((content) => [...content.matchAll(/<\s*at\b[^>=]*=?\s*["']?([^\s"'>]*)/gi)]);
  return tags.map(([, who = '']) => who);
}

export function visibleText(card: Card): string {
  const texts = nodesOf(card).flatMap(({ tag, content = '', text }) => {
    if (tag === 'markdown') return blocksText(Lexer.lex(content));
    return tag === 'div' ? (text?.content ?? '') : [];
  });
  return texts.join('\n');
}

function blocksText(tokens: Token[]): string {
  return tokens
    .filter(({ type }) => type !== 'space')
    .map(textOf)
    .join('\n');
}

function inlineText(tokens: Token[]): string {
  return tokens.map(textOf).join('');
}

function textOf(any: Token): string {
  const token = any as MarkedToken;
  switch (token.type) {
    case 'code':
    case 'codespan':
      return token.text;
    case 'blockquote':
      return blocksText(token.tokens);
    case 'list':
      return token.items
        .map((item, at) => {
          const marker = token.ordered ? `${Number(token.start) + at}.` : '•';
          return `${marker} ${blocksText(item.tokens).replaceAll('\n', '\n  ')}`;
        })
        .join('\n');
    case 'table':
      return [token.header, ...token.rows]
        .map((row) => row.map((cell) => inlineText(cell.tokens)).join(' | '))
        .join('\n');
    case 'html':
      return token.raw
        .replace(/<br>/g, '\n')
        .replace(/<at id=(\w+)>/g, '@$1')
        .replace(/<\/?(?:at|font)\b[^>]*>/g, '');
    default:
      return 'tokens' in token && token.tokens ? inlineText(token.tokens) : decoded(token.raw);
  }
}

function decoded(text: string): string {
  return text.replace(/&(?:#(\d+)|nbsp);/g, (_entity, code = '160') => String.fromCodePoint(Number(code)));
}
