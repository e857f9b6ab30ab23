import { type Span, spansOf, type Text } from '../../../../src/model/text.ts';
import type { Body, Button, Line, Part } from '../../../../src/model/view.ts';
import { clip } from '../../../../src/util/strings.ts';
import { type Block, type Run, tableToList, textOf, urlRun } from './blocks.ts';
import { fromMarkdown } from './markdown.ts';

/** `simple` has no markup. `redacted` also lacks what data-loss rules look for, and the text that is likely to hold it. */
export type Form = 'full' | 'simple' | 'redacted';

/** Text with the buttons that stand under it: one row of a board, or what lies between rows. */
export interface Section {
  isRow: boolean;
  passages: Passage[];
  buttons: (Pick<Button, 'action' | 'style'> & { label: string; question?: string })[];
}

export interface Passage {
  /** When room is short, a body gives way to a detail, and a detail to a line. */
  rank: 'line' | 'detail' | 'body';
  blocks: Block[];
  muted?: boolean;
  /** Set on a body. `partial` means that `blocks` already lack its end. */
  file?: { name: string; partial: boolean };
}

/** More than a card can show, so that a huge answer is not parsed whole on every edit. */
export const BODY_CHARS = 24_000;
const MAX_TABLES = 4;
const MAX_COLUMNS = 8;
/** Not `all`, which is everyone. */
const PERSON = /^(?!all)\w{1,64}$/i;
const BARE_URL = /(https?:\/\/[!-;=?-~]*[\w/])/;
const PERSONAL_DATA = /[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d(?:[ -]?\d){6,}/g;

export function toSections(parts: Part[], form: Form): Section[] {
  const sections: Section[] = [];
  for (const section of parts.map((part) => sectionOf(part, form))) {
    const last = sections.at(-1);
    if (last && !last.isRow && !section.isRow && last.buttons.length === 0) {
      last.passages.push(...section.passages);
      last.buttons = section.buttons;
    } else sections.push(section);
  }
  limitTables(sections.flatMap((section) => section.passages));
  return sections;
}

/** For where Feishu shows no markup. A person's id would mean nothing to a reader there. */
export function plainOf(text: Text, form: Form): string {
  return textOf(spansOf(text).flatMap((span) => ('person' in span ? [] : runsOf(span, form))));
}

function sectionOf(part: Part, form: Form): Section {
  const buttonOf = ({ label, confirm, action, style }: Button): Section['buttons'][number] => ({
    action,
    style,
    label: plainOf(label, form),
    question: confirm === undefined ? undefined : plainOf(confirm, form),
  });
  switch (part.kind) {
    case 'line':
      return { isRow: false, passages: [fromLine(part, 'line', form)], buttons: [] };
    case 'body':
      return { isRow: false, passages: [fromBody(part, form)], buttons: [] };
    case 'buttons':
      return { isRow: false, passages: [], buttons: part.buttons.map(buttonOf) };
    case 'row': {
      const passages = [
        fromLine({ kind: 'line', text: part.title }, 'line', form),
        ...part.details.map((line) => fromLine(line, 'detail', form)),
        ...part.bodies.map((body) => fromBody(body, form)),
      ];
      return { isRow: true, passages, buttons: part.buttons.map(buttonOf) };
    }
  }
}

function fromLine({ text, tone }: Line, rank: Passage['rank'], form: Form): Passage {
  const own = spansOf(text, tone === 'heading' ? { bold: true } : {}).flatMap((span) => runsOf(span, form));
  const runs = tone === 'warning' ? [{ text: '⚠ ' }, ...own] : own;
  return { rank, blocks: [{ kind: 'paragraph', runs, quoted: tone === 'quote' }], muted: tone === 'muted' };
}

function runsOf(span: Span, form: Form): Run[] {
  if ('person' in span) return [{ text: `@${span.person}`, as: PERSON.test(span.person) ? 'person' : undefined }];
  const whole = clip(span.text, BODY_CHARS);
  const text = form === 'redacted' ? whole.replace(PERSONAL_DATA, '…') : whole;
  const { bold } = span;
  if (span.code) return [{ text, bold, as: 'code' }];
  return text.split(BARE_URL).map((chunk, at) => (at % 2 === 1 ? urlRun(chunk, { bold }) : { text: chunk, bold }));
}

function fromBody({ text, format, fileName }: Body, form: Form): Passage {
  const source = clip(text, BODY_CHARS);
  const parsed = format === 'markdown' && form === 'full' ? fromMarkdown(source) : undefined;
  const language = /\.(?:diff|patch)$/.test(fileName) ? 'diff' : undefined;
  const blocks = parsed ?? (source ? [{ kind: 'code', text: source, language }] : []);
  return { rank: 'body', blocks, file: { name: fileName, partial: source !== text } };
}

/** Feishu refuses a card with many tables, and a phone cannot show a wide one. */
function limitTables(passages: Passage[]): void {
  let left = MAX_TABLES;
  for (const passage of passages) {
    passage.blocks = passage.blocks.flatMap((block): Block[] => {
      if (block.kind !== 'table') return [block];
      return (block.rows[0]?.length ?? 0) <= MAX_COLUMNS && left-- > 0 ? [block] : tableToList(block);
    });
  }
}
