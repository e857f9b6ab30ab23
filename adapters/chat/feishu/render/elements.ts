import { clip, oneLine } from '../../../../src/util/strings.ts';
import { wellFormed } from '../../shared/runs.ts';
import type { Phrases } from '../phrases.ts';
import { type Block, truncate } from './blocks.ts';
import type { Passage, Section } from './sections.ts';
import { type TextChunk, toMarkdown, toPlainText } from './serialize.ts';

export interface Element {
  tag: string;
  [field: string]: unknown;
}

/** The maximum characters of each passage, label and question, and the maximum number of buttons and sections. */
export type Limits = Record<Passage['rank'] | 'question' | 'label' | 'buttons' | 'sections', number>;

/** From the most elements to the fewest. `compact` drops dividers and small text, and `stacked` also button columns. */
export const LAYOUTS = ['spacious', 'compact', 'stacked'] as const;

export interface DrawOptions {
  layout: (typeof LAYOUTS)[number];
  markup: boolean;
  phrases: Phrases;
}

const FILE_NAME_CHARS = 48;

export function draw(
  sections: Section[],
  limits: Limits,
  options: DrawOptions,
): { elements: Element[]; shortened: string[] } {
  const hasRules = options.layout === 'spacious' && sections.filter((section) => section.isRow).length > 1;
  const elements: Element[] = [];
  const shortened: string[] = [];
  let buttonsLeft = limits.buttons;

  for (const { passages, buttons } of sections.slice(0, limits.sections)) {
    const chunks = passages.flatMap(({ rank, blocks, muted, file }) => {
      const kept = truncate(blocks, limits[rank]);
      if (!file || (kept === blocks && !file.partial)) return toChunks(kept, options, muted);
      shortened.push(file.name);
      return [
        ...toChunks(kept, options),
        ...notice(options.phrases.shortened(clip(file.name, FILE_NAME_CHARS)), options),
      ];
    });
    const drawn = [
      ...textElements(chunks),
      ...buttonElements(buttons.slice(0, Math.max(0, buttonsLeft)), limits, options),
    ];
    buttonsLeft -= buttons.length;
    if (hasRules && elements.length > 0 && drawn.length > 0) elements.push({ tag: 'hr' });
    elements.push(...drawn);
  }

  const omitted = sections.slice(limits.sections);
  shortened.push(...omitted.flatMap(({ passages }) => passages.flatMap(({ file }) => file?.name ?? [])));
  if (buttonsLeft < 0 || omitted.length > 0) elements.push(...textElements(notice(options.phrases.crowded, options)));
  return { elements, shortened };
}

function notice(text: string, options: DrawOptions): TextChunk[] {
  return toChunks([{ kind: 'paragraph', runs: [{ text }] }], options, true);
}

function toChunks(blocks: Block[], { markup, layout }: DrawOptions, muted = false): TextChunk[] {
  if (!markup) return toPlainText(blocks);
  return toMarkdown(blocks).map((chunk) =>
    muted
      ? { kind: layout === 'spacious' ? 'small' : 'markdown', content: `<font color='grey'>${chunk.content}</font>` }
      : chunk,
  );
}

function textElements(chunks: TextChunk[]): Element[] {
  const merged: TextChunk[] = [];
  for (const chunk of chunks) {
    const last = merged.at(-1);
    if (last?.kind === chunk.kind)
      last.content += (chunk.kind === 'markdown' ? '\n\n' : chunk.kind === 'small' ? '<br>' : '\n') + chunk.content;
    else merged.push({ ...chunk });
  }
  return merged.map(({ kind, content }) =>
    kind === 'plain'
      ? { tag: 'div', text: plainText(content) }
      : { tag: 'markdown', content: wellFormed(content), ...(kind === 'small' && { text_size: 'notation' }) },
  );
}

function buttonElements(buttons: Section['buttons'], limits: Limits, { layout }: DrawOptions): Element[] {
  const elements = buttons.map(({ label, action, style = 'default', question }): Element => {
    const text = plainText(oneLine(label, limits.label) || '…');
    const asked = clip(question?.trim() ?? '', limits.question);
    return {
      tag: 'button',
      text,
      type: style,
      behaviors: [{ type: 'callback', value: { action } }],
      ...(question !== undefined && { confirm: { title: text, text: asked ? plainText(asked) : text } }),
    };
  });
  if (layout === 'stacked' || elements.length < 2) return elements;
  const columns = elements.map((button) => ({ tag: 'column', width: 'auto', elements: [button] }));
  return [{ tag: 'column_set', flex_mode: 'flow', columns }];
}

function plainText(content: string): Element {
  return { tag: 'plain_text', content: wellFormed(content) };
}
