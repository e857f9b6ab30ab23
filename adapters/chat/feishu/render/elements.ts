import { clip, oneLine } from '../../../../src/util/strings.ts';
import type { Wording } from '../words.ts';
import { type Block, cut } from './blocks.ts';
import { asMarkdown, asPlain, type Piece } from './pieces.ts';
import type { Passage, Section } from './sections.ts';

export interface Element {
  tag: string;
  [field: string]: unknown;
}

/** How much is shown: the characters of each passage, label and question, and the count of buttons and of sections. */
export type Allowance = Record<Passage['rank'] | 'question' | 'label' | 'buttons' | 'sections', number>;

/** From the most elements to the fewest. `compact` has no rules or small print, and `stacked` no rows of buttons. */
export const LAYOUTS = ['roomy', 'compact', 'stacked'] as const;

export interface Manner {
  layout: (typeof LAYOUTS)[number];
  markup: boolean;
  wording: Wording;
}

const FILE_NAME_CHARS = 48;

export function draw(
  sections: Section[],
  most: Allowance,
  manner: Manner,
): { elements: Element[]; shortened: string[] } {
  const hasRules = manner.layout === 'roomy' && sections.filter((section) => section.isRow).length > 1;
  const elements: Element[] = [];
  const shortened: string[] = [];
  let buttonsLeft = most.buttons;

  for (const { passages, buttons } of sections.slice(0, most.sections)) {
    const pieces = passages.flatMap(({ rank, blocks, muted, file }) => {
      const kept = cut(blocks, most[rank]);
      if (!file || (kept === blocks && !file.partial)) return piecesOf(kept, manner, muted);
      shortened.push(file.name);
      return [...piecesOf(kept, manner), ...notice(manner.wording.shortened(clip(file.name, FILE_NAME_CHARS)), manner)];
    });
    const drawn = [
      ...textElements(pieces),
      ...buttonElements(buttons.slice(0, Math.max(0, buttonsLeft)), most, manner),
    ];
    buttonsLeft -= buttons.length;
    if (hasRules && elements.length > 0 && drawn.length > 0) elements.push({ tag: 'hr' });
    elements.push(...drawn);
  }

  const omitted = sections.slice(most.sections);
  shortened.push(...omitted.flatMap(({ passages }) => passages.flatMap(({ file }) => file?.name ?? [])));
  if (buttonsLeft < 0 || omitted.length > 0) elements.push(...textElements(notice(manner.wording.crowded, manner)));
  return { elements, shortened };
}

function notice(text: string, manner: Manner): Piece[] {
  return piecesOf([{ kind: 'paragraph', runs: [{ text }] }], manner, true);
}

function piecesOf(blocks: Block[], { markup, layout }: Manner, muted = false): Piece[] {
  if (!markup) return asPlain(blocks);
  return asMarkdown(blocks).map((piece) =>
    muted
      ? { kind: layout === 'roomy' ? 'small' : 'markdown', content: `<font color='grey'>${piece.content}</font>` }
      : piece,
  );
}

function textElements(pieces: Piece[]): Element[] {
  const merged: Piece[] = [];
  for (const piece of pieces) {
    const last = merged.at(-1);
    if (last?.kind === piece.kind)
      last.content += (piece.kind === 'markdown' ? '\n\n' : piece.kind === 'small' ? '<br>' : '\n') + piece.content;
    else merged.push({ ...piece });
  }
  return merged.map(({ kind, content }) =>
    kind === 'plain'
      ? { tag: 'div', text: plainText(content) }
      : { tag: 'markdown', content: wellFormed(content), ...(kind === 'small' && { text_size: 'notation' }) },
  );
}

function buttonElements(buttons: Section['buttons'], most: Allowance, { layout }: Manner): Element[] {
  const elements = buttons.map(({ label, action, style = 'default', question }): Element => {
    const text = plainText(oneLine(label, most.label) || '…');
    const asked = clip(question?.trim() ?? '', most.question);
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

/** Half a surrogate pair cannot be sent as UTF-8. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}
