import { decodeText } from './decode.ts';
import type { SlackAttachment, SlackMessage } from './types.ts';

/** Any Block Kit node. Apps send node types newer than this code, so nodes are read by field and not by type. */
type BlockNode = Record<string, unknown>;

/** The fields that hold what a reader sees, in reading order. */
const TEXT_FIELDS = ['title', 'text', 'fields', 'elements', 'rows', 'accessory', 'alt_text'];
const INLINE_CONTAINERS = ['rich_text_section', 'rich_text_quote', 'rich_text_preformatted'];

/** The whole text of another app's message. Its `text` field is often empty, or only a summary of its blocks. */
export function alertText({ text = '', blocks = [], attachments = [] }: SlackMessage): string {
  const summary = decodeText(text);
  const rest = joinLines([blockText(blocks), ...attachments.map(attachmentText)]);
  return joinLines([rest.includes(summary.trim()) ? '' : summary, rest]);
}

export function attachmentText(attachment: SlackAttachment): string {
  const { pretext, author_name, title, title_link, text, fields = [], blocks = [], footer, fallback = '' } = attachment;
  const heading = title && title_link ? `${title} (${title_link})` : title;
  const facts = fields.map((field) => [field.title, field.value].filter(Boolean).join(': '));
  const content = joinLines([
    decodeText(joinLines([pretext, author_name, heading, text, ...facts])),
    blockText(blocks),
  ]);
  return joinLines([content || decodeText(fallback), footer && decodeText(footer)]);
}

function blockText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return joinLines(value.map(blockText));
  if (typeof value !== 'object' || value === null) return '';
  const node = value as BlockNode;
  const { type, text, url, elements } = node;
  if (type === 'mrkdwn') return decodeText(blockText(text));
  if (type === 'user') return `@${node.user_id}`;
  if (type === 'channel') return `#${node.channel_id}`;
  if (type === 'emoji') return `:${node.name}:`;
  if (typeof url === 'string') return text && text !== url ? `${blockText(text)} (${url})` : url;
  // A button with no URL is skipped, because its label says nothing about the alert.
  if (type === 'button') return '';
  if (INLINE_CONTAINERS.includes(String(type)) && Array.isArray(elements)) return elements.map(blockText).join('');
  return blockText(TEXT_FIELDS.map((field) => node[field]));
}

function joinLines(texts: (string | undefined)[]): string {
  return texts.filter((text) => text?.trim()).join('\n');
}
