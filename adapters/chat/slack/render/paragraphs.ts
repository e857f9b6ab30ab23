import type { Span } from '../../../../src/model/text.ts';
import { clip } from '../../../../src/util/strings.ts';
import { wellFormed } from '../../shared/runs.ts';

/** Styled text as a flat list of paragraphs, which is easy to measure and to cut anywhere. */
export type Paragraphs = Paragraph[];

export interface Paragraph {
  kind: 'plain' | 'quote' | 'code' | 'item';
  runs: Run[];
  /** Has an empty line between it and the paragraph before it. */
  spaced?: boolean;
  /** How deep an item is nested, from 0. */
  indent?: number;
  /** An item's place in an ordered list. */
  number?: number;
  /** What to highlight code as. */
  language?: string;
}

/** Slack's rich text elements. Slack parses no markup inside them, and a link has no label that could disguise it. */
export type Run = TextRun | UserRun | { type: 'link'; url: string };
export type Style = Partial<Record<'bold' | 'italic' | 'strike' | 'code', boolean>>;

interface TextRun {
  type: 'text';
  text: string;
  style?: Style;
}

interface UserRun {
  type: 'user';
  user_id: string;
}

/** Added to the size of each paragraph and run, so that many tiny ones cannot make a huge payload. */
const OVERHEAD = 6;

export function textRun(text: string, style: Style = {}): TextRun {
  const run: TextRun = { type: 'text', text: wellFormed(text) };
  return Object.keys(style).length > 0 ? { ...run, style } : run;
}

export function runOf(span: Span): TextRun | UserRun {
  if (!('person' in span))
    return textRun(span.text, { ...(span.bold && { bold: true }), ...(span.code && { code: true }) });
  return /^[UW][A-Z0-9]{2,20}$/.test(span.person) ? { type: 'user', user_id: span.person } : textRun(`@${span.person}`);
}

export function styled(runs: Run[], style: Style): Run[] {
  return runs.map((run) => (run.type === 'text' ? textRun(run.text, { ...run.style, ...style }) : run));
}

/** One paragraph, or none if there is nothing to show: Slack refuses empty elements. */
export function paragraph(kind: Paragraph['kind'], runs: Run[], layout: Partial<Paragraph> = {}): Paragraphs {
  const merged: Run[] = [];
  for (const run of runs.filter(textOf)) {
    const last = merged.at(-1);
    if (last?.type === 'text' && run.type === 'text' && JSON.stringify(last.style) === JSON.stringify(run.style)) {
      merged[merged.length - 1] = { ...last, text: last.text + run.text };
    } else merged.push(run);
  }
  return merged.length > 0 ? [{ ...layout, kind, runs: merged }] : [];
}

export function textOf(run: Run): string {
  if (run.type === 'user') return `@${run.user_id}`;
  return run.type === 'link' ? run.url : run.text;
}

export function sizeOf(paragraphs: Paragraphs): number {
  return sum(paragraphs.map(({ runs }) => OVERHEAD + sum(runs.map((run) => OVERHEAD + textOf(run).length))));
}

/** Truncates paragraphs to `size`, ending with an ellipsis if there is room for one. */
export function truncate(paragraphs: Paragraphs, size: number): Paragraphs {
  if (sizeOf(paragraphs) <= size) return paragraphs;
  const kept: Paragraphs = [];
  let left = size;
  for (const whole of paragraphs) {
    const runs: Run[] = [];
    left -= OVERHEAD;
    for (const run of whole.runs) {
      const text = textOf(run);
      left -= OVERHEAD;
      // A run is kept whole only if an ellipsis could still follow it in a paragraph of its own.
      if (text.length + 2 * OVERHEAD >= left) {
        // A truncated link would lead somewhere else, so it becomes plain text.
        if (left > 0) runs.push(textRun(clip(`${text}…`, left), run.type === 'text' ? run.style : {}));
        return [...kept, ...paragraph(whole.kind, runs, whole)];
      }
      runs.push(run);
      left -= text.length;
    }
    kept.push(whole);
  }
  return kept;
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
