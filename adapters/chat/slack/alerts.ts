import { asTyped } from './typed.ts';
import type { Card, Posted } from './wire.ts';

/** Any piece of Block Kit. Apps send kinds that are newer than this code, so it is read by its fields. */
type Piece = Record<string, unknown>;

/** The fields that hold what a reader sees, in reading order. */
const READ = ['title', 'text', 'fields', 'elements', 'rows', 'accessory', 'alt_text'];
const INLINE = ['rich_text_section', 'rich_text_quote', 'rich_text_preformatted'];

/** All that another app's message says. Its `text` is often empty, or a summary of its blocks. */
export function alertText({ text = '', blocks = [], attachments = [] }: Posted): string {
  const summary = asTyped(text);
  const rest = linesOf([read(blocks), ...attachments.map(cardText)]);
  return linesOf([rest.includes(summary.trim()) ? '' : summary, rest]);
}

export function cardText(card: Card): string {
  const { pretext, author_name, title, title_link, text, fields = [], blocks = [], footer, fallback = '' } = card;
  const heading = title && title_link ? `${title} (${title_link})` : title;
  const facts = fields.map((field) => [field.title, field.value].filter(Boolean).join(': '));
  const said = linesOf([asTyped(linesOf([pretext, author_name, heading, text, ...facts])), read(blocks)]);
  return linesOf([said || asTyped(fallback), footer && asTyped(footer)]);
}

function read(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return linesOf(value.map(read));
  if (typeof value !== 'object' || value === null) return '';
  const piece = value as Piece;
  const { type, text, url, elements } = piece;
  if (type === 'mrkdwn') return asTyped(read(text));
  if (type === 'user') return `@${piece.user_id}`;
  if (type === 'channel') return `#${piece.channel_id}`;
  if (type === 'emoji') return `:${piece.name}:`;
  if (typeof url === 'string') return text && text !== url ? `${read(text)} (${url})` : url;
  // Without an address, a button's label says nothing about what happened.
  if (type === 'button') return '';
  if (INLINE.includes(String(type)) && Array.isArray(elements)) return elements.map(read).join('');
  return read(READ.map((field) => piece[field]));
}

function linesOf(texts: (string | undefined)[]): string {
  return texts.filter((text) => text?.trim()).join('\n');
}
