import { type Findings, joinLines, tableText } from '../shared/findings.ts';

interface Element {
  tag?: string;
  columns?: { name: string; display_name?: string }[];
  rows?: Record<string, unknown>[];
  chart_spec?: unknown;
}

const TEXT_FIELDS = ['title', 'text', 'content', 'href', 'url', 'default_url'];
const HIDDEN_FIELDS = ['config', 'value', 'confirm', 'icon', 'fallback'];

/** The tags whose content is all in `TEXT_FIELDS`, at some depth, or that hold none. */
const PLAIN_TAGS = new Set([
  ...['plain_text', 'lark_md', 'markdown', 'md', 'text', 'a', 'at', 'code_block', 'emotion', 'text_tag', 'hr', 'br'],
  ...['div', 'note', 'action', 'column_set', 'column', 'form', 'collapsible_panel', 'interactive_container'],
  ...['standard_icon', 'custom_icon', 'person', 'person_list'],
]);
const CONTROL = /^(?:button|overflow|input|checker)$|select|picker/;

/** A card's text. Both card versions have many shapes, but all keep text under a few field names. */
export function cardText(value: unknown, found: Findings, field = ''): string {
  if (typeof value === 'string') return TEXT_FIELDS.includes(field) ? value : '';
  if (typeof value !== 'object' || value === null || HIDDEN_FIELDS.includes(field)) return '';
  const { tag, columns = [], rows = [], chart_spec }: Element = value;
  if (tag === 'chart') return JSON.stringify(chart_spec);
  if (tag === 'table') {
    const cellOf = (cell: unknown = ''): string => (typeof cell === 'object' ? JSON.stringify(cell) : String(cell));
    const heading = columns.map(({ name, display_name = name }) => display_name);
    return tableText([heading, ...rows.map((row) => columns.map(({ name }) => cellOf(row[name])))]);
  }
  // Feishu lets no app download what is inside a card.
  if (tag && !PLAIN_TAGS.has(tag) && !CONTROL.test(tag)) found.skip(`${tag.replace(/^img.*/, 'image')} in a card`);
  return joinLines(Object.entries(value).map(([name, inner]) => cardText(inner, found, name)));
}
