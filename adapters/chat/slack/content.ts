import { asQuote, type Content, Findings, joinLines, withQuoteInText } from '../shared/findings.ts';
import { blockText, linked } from './block-text.ts';
import { decodeText } from './decode.ts';
import type { SlackAttachment, SlackFile, SlackMessage } from './types.ts';

/** The kinds of file that are pages in Slack, or hidden by its free plan, and so have no bytes to download. */
const UNREADABLE_FILES: Record<string, string> = {
  quip: 'canvas',
  canvas: 'canvas',
  list: 'list',
  hidden_by_limit: 'file hidden by the plan',
};

/** What a person sent. Its `text` field repeats its rich text block, but none of the other blocks. */
export function personContent({ text = '', blocks = [], attachments = [], files }: SlackMessage): Content {
  const found = new Findings();
  addFiles(files, found);
  const richText = blockText(
    blocks.filter(({ type }) => type === 'rich_text'),
    found,
  );
  const others = blocks.filter(({ type }) => type !== 'rich_text');
  const own = [text ? decodeText(text) : richText, blockText(others, found)];
  for (const attachment of attachments) {
    const origin = originOf(attachment);
    if (origin === 'pasted') own.push(attachmentText(attachment, found));
    else if (origin === 'quoted') found.quote(attachmentText(attachment, found));
  }
  return { text: joinLines(own).trim(), ...found.extras };
}

/** What another app sent. Its `text` field is often empty, or only a summary of its blocks. */
export function appContent({ text = '', blocks, attachments = [], files }: SlackMessage): Omit<Content, 'quoted'> {
  const found = new Findings();
  addFiles(files, found);
  const rest = joinLines([blockText(blocks, found), ...attachments.map((one) => attachmentText(one, found))]);
  return withQuoteInText({ text: withSummary(decodeText(text), rest), ...found.extras });
}

/** A web page's preview adds nothing to its link. An app's preview may be all that an agent can see of a private page. */
function originOf(attachment: SlackAttachment): 'pasted' | 'quoted' | 'preview' {
  const { is_share, is_msg_unfurl, is_app_unfurl, from_url, original_url, blocks } = attachment;
  if (is_share || is_msg_unfurl || is_app_unfurl) return 'quoted';
  if (from_url || original_url) return 'preview';
  return blocks?.some(({ type }) => String(type) === 'table') ? 'pasted' : 'quoted';
}

function attachmentText(attachment: SlackAttachment, found: Findings): string {
  const { pretext, author_name, title = '', title_link, text = '', fields = [], footer, fallback = '' } = attachment;
  const { blocks, message_blocks = [], actions, attachments = [], files, image_url, video_url } = attachment;
  addFiles(files, found);
  if (image_url) found.skip('linked image');
  if (video_url || attachment.video_html) found.skip('video');
  if (attachment.list || attachment.list_record) found.skip('list');

  // A forward's `text` repeats the rich text of the original, and leaves out its other blocks.
  const forwarded = message_blocks
    .flatMap(({ message }) => message?.blocks ?? [])
    .filter(({ type }) => !text || type !== 'rich_text');
  const facts = fields.map((field) => [field.title, field.value].filter(Boolean).join(': '));
  const content = joinLines([
    decodeText(joinLines([pretext, author_name, linked(title, title_link)])),
    withSummary(decodeText(text), blockText(forwarded, found)),
    decodeText(joinLines([...facts, image_url, video_url])),
    blockText([blocks, actions], found),
    ...attachments.map((inner) => asQuote(attachmentText(inner, found))),
  ]);
  const shown = content || decodeText(fallback.replace('[no preview available]', ''));
  if (!shown && !files?.length) found.skip('attachment');
  return joinLines([shown, footer && decodeText(footer)]);
}

function withSummary(summary: string, whole: string): string {
  return joinLines([whole.includes(summary.trim()) ? '' : summary, whole]);
}

/** In a channel shared with another organisation, a file can come as a bare id. */
function addFiles(files: SlackFile[] | undefined, found: Findings): void {
  for (const { id = '', name, title, mode = '', size, url_private, url_private_download } of files ?? []) {
    const kind = UNREADABLE_FILES[mode];
    const ref = url_private_download ?? url_private ?? id;
    if (kind) found.skip(title ? `${kind} ${title}` : kind);
    else if (mode !== 'tombstone') found.files.push({ name: name ?? title ?? id, bytes: size, ref });
  }
}
