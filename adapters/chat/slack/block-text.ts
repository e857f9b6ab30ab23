import { type Findings, joinLines, tableText } from '../shared/findings.ts';
import { decodeText } from './decode.ts';

/** Any Block Kit node. Apps send types newer than this code, so no field is taken for granted. */
type Node = Record<string, unknown>;

/** The fields that hold what a reader sees, in reading order. */
const TEXT_FIELDS = [
  ...['title', 'rich_text_title', 'subtitle', 'label', 'text', 'body', 'description', 'fields', 'elements'],
  ...['child_blocks', 'tasks', 'details', 'output', 'sources', 'rows', 'items', 'block', 'element'],
  ...['hero_image', 'accessory', 'actions'],
];

/** The types whose content is all in `TEXT_FIELDS`, or in a `url`. */
const PLAIN_TYPES = new Set([
  ...['section', 'header', 'context', 'actions', 'markdown', 'alert', 'card', 'carousel', 'container', 'layout'],
  ...['plan', 'task_card', 'input', 'divider', 'rich_text', 'rich_text_list', 'action_cell', 'icon'],
  ...['plain_text', 'text', 'raw_text', 'raw_number', 'link', 'url'],
  ...['attachment_mention', 'message_mention', 'work_object_mention', 'workflow_mention'],
]);

/** Things to press or to fill in. */
const CONTROL = /(?:select|picker|_input|buttons?|checkboxes|overflow|context_actions|auth_provider)$/;

/** The text of Block Kit blocks. A block of any unknown type is named as unread, even if some text was found in it. */
export function blockText(value: unknown, found: Findings): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return joinLines(value.map((inner) => blockText(inner, found)));
  return typeof value === 'object' && value !== null ? nodeText(value as Node, found) : '';
}

function nodeText(node: Node, found: Findings): string {
  const read = (value: unknown): string => blockText(value, found);
  const type = String(node.type ?? 'section');
  switch (type) {
    case 'mrkdwn':
      return decodeText(read(node.text));
    case 'rich_text_section':
    case 'rich_text_quote':
    case 'rich_text_preformatted':
      return listOf(node.elements).map(read).join('');
    case 'table':
    case 'data_table':
      return joinLines([read(node.caption), tableText(listOf(node.rows).map((row) => listOf(row).map(read)))]);
    case 'data_visualization':
      return joinLines([read(node.title), JSON.stringify(node.chart)]);
    case 'user':
    case 'canvas_user_mention':
    case 'usergroup':
    case 'team':
    case 'broadcast':
      return `@${node.user_id ?? node.usergroup_id ?? node.team_id ?? node.range}`;
    case 'channel':
      return `#${node.channel_id}`;
    case 'emoji':
      return `:${node.name}:`;
    case 'color':
      return read(node.value);
    case 'date':
      return read(node.fallback) || `${node.timestamp} (Unix time)`;
    case 'image':
      return imageText(node, found);
    case 'video':
      return found.skip('video') + linked(read([node.title, node.description]), node.title_url ?? node.video_url);
  }
  if (CONTROL.test(type)) return controlText(node, found);
  if (!PLAIN_TYPES.has(type)) found.skip(type);
  return linked(read(TEXT_FIELDS.map((field) => node[field])), node.url);
}

/** A control's label and what it is set to, such as `[Assign: Ada]`. A button with a link reads as that link. */
function controlText(node: Node, found: Findings): string {
  const read = (value: unknown): string => blockText(value, found).replaceAll('\n', ', ');
  const label = read(node.text ?? node.placeholder ?? node.options);
  if (node.url) return linked(label, node.url);
  const chosen = read(Object.keys(node).flatMap((field) => (field.startsWith('initial_') ? [node[field]] : [])));
  const shown = [label, chosen].filter(Boolean).join(': ');
  return shown && `[${shown}]`;
}

/** Only an image that Slack stores can be fetched. Any other has whatever address its sender chose. */
function imageText({ slack_file, image_url, title, alt_text }: Node, found: Findings): string {
  const { id, url = id } = (slack_file ?? {}) as { id?: string; url?: string };
  if (url) found.files.push({ name: `image-${found.files.length + 1}.png`, ref: url });
  else found.skip('linked image');
  return linked(blockText(title ?? alt_text, found), image_url);
}

export function linked(label: string, url: unknown): string {
  if (typeof url !== 'string') return label;
  return label && label !== url ? `${label} (${url})` : url;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
