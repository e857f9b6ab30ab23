import { type Span, spansOf, type Text } from '../../../../src/model/text.ts';
import type { Body, Button, Line, Part } from '../../../../src/model/view.ts';
import { clip } from '../../../../src/util/strings.ts';
import { groupSections, type PassageInfo, type SectionOf } from '../../shared/sections.ts';
import { type Block, type Run, tableToList, textOf, urlRun } from './blocks.ts';
import { fromMarkdown } from './markdown.ts';

/** `simple` has no markup. `redacted` also drops bodies, details, emails and long numbers, to pass content rules. */
export type Form = 'full' | 'simple' | 'redacted';

export type Section = SectionOf<Passage, Pick<Button, 'action' | 'style'> & { label: string; question?: string }>;
export type Passage = PassageInfo & { blocks: Block[] };

/** More than a card can show, so that a huge answer is not parsed whole on every edit. */
export const BODY_CHARS = 24_000;
const MAX_TABLES = 4;
const MAX_COLUMNS = 8;
/** A valid id to mention. It excludes `all`, which would notify everyone. */
const PERSON = /^(?!all)\w{1,64}$/i;
const BARE_URL = /(https?:\/\/[!-;=?-~]*[\w/])/;
const PERSONAL_DATA = /[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d(?:[ -]?\d){6,}/g;

export function toSections(parts: Part[], form: Form): Section[] {
  const sections = groupSections(parts, {
    line: (line, rank) => fromLine(line, rank, form),
    body: (body) => fromBody(body, form),
    button: ({ label, confirm, action, style }) => {
      const question = confirm === undefined ? undefined : plainOf(confirm, form);
      return { action, style, label: plainOf(label, form), question };
    },
  });
  limitTables(sections.flatMap((section) => section.passages));
  return sections;
}

/** Plain text, for labels and summaries. Mentions are dropped, because they would show there as raw ids. */
export function plainOf(text: Text, form: Form): string {
  return textOf(spansOf(text).flatMap((span) => ('person' in span ? [] : runsOf(span, form))));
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

function fromBody({ text, format, language: named, fileName }: Body, form: Form): Passage {
  const source = clip(text, BODY_CHARS);
  const parsed = format === 'markdown' && form === 'full' ? fromMarkdown(source) : undefined;
  const language = named ?? (/\.(?:diff|patch)$/.test(fileName) ? 'diff' : undefined);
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
