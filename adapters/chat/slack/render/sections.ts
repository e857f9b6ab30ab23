import { plain, spansOf } from '../../../../src/model/text.ts';
import type { Body, Button, Line, Part } from '../../../../src/model/view.ts';
import { clip, oneLine } from '../../../../src/util/strings.ts';
import { groupSections, type PassageInfo, type SectionOf } from '../../shared/sections.ts';
import { fromMarkdown } from './markdown.ts';
import { type Paragraphs, paragraph, runOf, styled, textRun, truncate } from './paragraphs.ts';
import type { Phrases } from './phrases.ts';

export type Section = SectionOf<Passage, LabelledButton>;
export type Passage = PassageInfo & { paragraphs: Paragraphs };
export type LabelledButton = Button & { label: string; goBack: string };

/** Under the 3,000 of a text object, and small enough that one line cannot crowd out a whole board. */
const LINE_CHARS = 2900;
/** More than any message can show, so that a huge answer is not parsed whole on every edit. */
const BODY_CHARS = 12_000;
/** Slack allows 75, and the layout may put a row's number in front. */
const LABEL_CHARS = 68;

export function toSections(parts: Part[], markdown: boolean, { goBack }: Phrases): Section[] {
  return groupSections(parts, {
    line: fromLine,
    body: (body) => fromBody(body, markdown),
    button: (button) => ({ ...button, label: oneLine(plain(button.label), LABEL_CHARS) || '…', goBack }),
  });
}

function fromLine({ text, tone }: Line, rank: Passage['rank']): Passage {
  const runs = styled(spansOf(text).map(runOf), tone === 'heading' ? { bold: true } : {});
  const paragraphs = paragraph(
    tone === 'quote' ? 'quote' : 'plain',
    tone === 'warning' ? [textRun('⚠ '), ...runs] : runs,
  );
  return { rank, paragraphs: truncate(paragraphs, LINE_CHARS), muted: tone === 'muted' };
}

function fromBody({ text, format, language, fileName }: Body, markdown: boolean): Passage {
  const source = clip(text, BODY_CHARS);
  const parsed = format === 'markdown' && markdown ? fromMarkdown(source) : undefined;
  const paragraphs =
    parsed ?? paragraph(format === 'code' ? 'code' : 'plain', [textRun(source)], markdown ? { language } : {});
  return { rank: 'body', paragraphs, file: { name: fileName, partial: source !== text } };
}
