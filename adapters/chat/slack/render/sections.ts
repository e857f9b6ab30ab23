import { plain, spansOf } from '../../../../src/model/text.ts';
import type { Body, Button, Line, Part } from '../../../../src/model/view.ts';
import { clip, oneLine } from '../../../../src/util/strings.ts';
import { fromMarkdown } from './markdown.ts';
import { type Paragraphs, paragraph, runOf, styled, textRun, truncate } from './paragraphs.ts';
import type { Phrases } from './phrases.ts';

/** Text with the buttons that stand under it: one row of a board, or what lies between rows. */
export interface Section {
  isRow: boolean;
  passages: Passage[];
  buttons: LabelledButton[];
}

export interface Passage {
  /** When room is short, a body gives way to a detail, and a detail to a line. */
  rank: 'line' | 'detail' | 'body';
  paragraphs: Paragraphs;
  muted?: boolean;
  /** Set on a body. `partial` means that `prose` already lacks its end. */
  file?: { name: string; partial: boolean };
}

export type LabelledButton = Button & { label: string; goBack: string };

/** Under the 3,000 of a text object, and small enough that one line cannot crowd out a whole board. */
const LINE_CHARS = 2900;
/** More than any message can show, so that a huge answer is not parsed whole on every edit. */
const BODY_CHARS = 12_000;
/** Slack allows 75, and the layout may put a row's number in front. */
const LABEL_CHARS = 68;

export function toSections(parts: Part[], markdown: boolean, phrases: Phrases): Section[] {
  const sections: Section[] = [];
  for (const section of parts.map((part) => cardOf(part, markdown, phrases))) {
    const last = sections.at(-1);
    if (last && !last.isRow && !section.isRow && last.buttons.length === 0) {
      sections[sections.length - 1] = { ...section, passages: [...last.passages, ...section.passages] };
    } else sections.push(section);
  }
  return sections;
}

function cardOf(part: Part, markdown: boolean, phrases: Phrases): Section {
  switch (part.kind) {
    case 'line':
      return { isRow: false, passages: [fromLine(part, 'line')], buttons: [] };
    case 'body':
      return { isRow: false, passages: [fromBody(part, markdown)], buttons: [] };
    case 'buttons':
      return { isRow: false, passages: [], buttons: labelled(part.buttons, phrases) };
    case 'row': {
      const passages = [
        fromLine({ kind: 'line', text: part.title }, 'line'),
        ...part.details.map((line) => fromLine(line, 'detail')),
        ...part.bodies.map((body) => fromBody(body, markdown)),
      ];
      return { isRow: true, passages, buttons: labelled(part.buttons, phrases) };
    }
  }
}

function fromLine({ text, tone }: Line, rank: Passage['rank']): Passage {
  const runs = styled(spansOf(text).map(runOf), tone === 'heading' ? { bold: true } : {});
  const paragraphs = paragraph(
    tone === 'quote' ? 'quote' : 'plain',
    tone === 'warning' ? [textRun('⚠ '), ...runs] : runs,
  );
  return { rank, paragraphs: truncate(paragraphs, LINE_CHARS), muted: tone === 'muted' };
}

function fromBody({ text, format, fileName }: Body, markdown: boolean): Passage {
  const source = clip(text, BODY_CHARS);
  const parsed = format === 'markdown' && markdown ? fromMarkdown(source) : undefined;
  const paragraphs = parsed ?? paragraph(format === 'code' ? 'code' : 'plain', [textRun(source)]);
  return { rank: 'body', paragraphs, file: { name: fileName, partial: source !== text } };
}

function labelled(buttons: Button[], { goBack }: Phrases): LabelledButton[] {
  return buttons.map((button) => ({ ...button, label: oneLine(plain(button.label), LABEL_CHARS) || '…', goBack }));
}
