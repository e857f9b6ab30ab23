import type { MarkedToken, Token, Tokens } from 'marked';
import { lex } from '../../shared/lexer.ts';
import { type Emphasis, type MarkdownRun, resolveBreakTag, toRuns } from '../../shared/runs.ts';
import { type Paragraphs, paragraph, type Run, textOf, textRun } from './paragraphs.ts';

const DEEPEST_INDENT = 4;
/** About as many monospaced characters as a phone shows on one line. */
const PHONE_COLUMNS = 36;
/** A URL is clickable only if it is ASCII with no `user@`, so that the host that a reader sees is the real one. */
const SAFE_URL = /^(?=[!-~]{1,2000}$)(?:https?:\/\/[\w.:-]+(?:[/?#][^<>|]*)?|mailto:[^<>|]+)$/i;

/** Parses Markdown into paragraphs. Returns undefined if it is nested too deeply to parse. */
export function fromMarkdown(source: string): Paragraphs | undefined {
  try {
    return blocks(lex(source, 'padding'), 0);
  } catch {
    return undefined;
  }
}

function blocks(tokens: Token[], depth: number): Paragraphs {
  // Without extensions the lexer makes only marked's own kinds of token.
  const shown = (tokens as MarkedToken[]).filter(({ type }) => type !== 'space');
  return shown.flatMap((token, at) => {
    // A heading is drawn as bold text, so no blank line follows it: that ties it to its own paragraph.
    const headed = shown[at - 1]?.type === 'heading' && token.type === 'paragraph';
    return block(token, depth).map((line) => (headed ? { ...line, spaced: false } : line));
  });
}

function block(token: MarkedToken, depth: number): Paragraphs {
  switch (token.type) {
    case 'checkbox':
      return [];
    case 'heading':
      return spaced(inline(token.tokens, { bold: true }));
    case 'paragraph':
    case 'text':
      return spaced(inline(token.tokens ?? [token]));
    case 'code':
      return paragraph('code', [textRun(token.text)], { language: token.lang });
    case 'blockquote':
      return blocks(token.tokens, depth).map((line) => (line.kind === 'plain' ? { ...line, kind: 'quote' } : line));
    case 'list':
      return token.items.flatMap((item, at) =>
        listItem(item, depth, token.start === '' ? undefined : token.start + at),
      );
    case 'table':
      return overflows(token) ? paragraph('code', [textRun(token.raw.trimEnd())]) : table(token, depth);
    case 'hr':
      return spaced([textRun('———')]);
    default:
      return spaced([textRun(token.raw.trimEnd())]);
  }
}

function spaced(runs: Run[]): Paragraphs {
  return paragraph('plain', runs, { spaced: true });
}

/** A Slack list item holds only text, so its code blocks and nested lists are placed after it. */
function listItem({ tokens, task, checked }: Tokens.ListItem, depth: number, number?: number): Paragraphs {
  const content = blocks(tokens, depth + 1);
  const firstOther = content.findIndex((line) => line.kind !== 'plain');
  const own = firstOther === -1 ? content : content.slice(0, firstOther);
  const text = own.flatMap(({ runs }, at) => (at === 0 ? runs : [textRun('\n'), ...runs]));
  const box = task ? [textRun(checked ? '☑ ' : '☐ ')] : [];
  return [...item([...box, ...text], depth, number), ...content.slice(own.length)];
}

function item(runs: Run[], depth: number, number?: number): Paragraphs {
  return paragraph('item', runs, { indent: Math.min(depth, DEEPEST_INDENT), number });
}

/** A bare `|` in a cell, as in `a || b`, gives a row more cells than the header, and the parser drops the last. */
function overflows({ raw, header }: Tokens.Table): boolean {
  const inner = raw.split('\n').map((row) =>
    row
      .replace(/\\./g, '')
      .trim()
      .replace(/^\||\|$/g, ''),
  );
  return inner.some((row) => row.split('|').length > header.length);
}

/** A `<br>` tag is honoured only here, because a table cell has no other way to break a line. */
function cellOf({ tokens }: Tokens.TableCell, emphasis?: Emphasis): Run[] {
  return toRuns(tokens, emphasis).map(resolveBreakTag).map(toSlackRun);
}

function inline(tokens: Token[], emphasis?: Emphasis): Run[] {
  return toRuns(tokens, emphasis).map(toSlackRun);
}

function toSlackRun({ text, as, ...emphasis }: MarkdownRun): Run {
  if (as === 'url' && SAFE_URL.test(text)) return { type: 'link', url: text };
  return textRun(text, as === 'code' ? { ...emphasis, code: true } : emphasis);
}

/** Draws an aligned grid if it fits a phone. Otherwise draws a list, with an item per row and a line per cell. */
function table({ header, rows, align }: Tokens.Table, depth: number): Paragraphs {
  const cells = [header, ...rows].map((row) => row.map((cell) => cellOf(cell).map(textOf).join('')));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const padded = (cell: string, column: number): string =>
    align[column] === 'right' ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  const lines = cells.map((row) => row.map(padded).join('  '));
  const aligns = lines.every((line) => line.length <= PHONE_COLUMNS && /^[ -~]*$/.test(line));
  if (aligns || rows.length === 0) return paragraph('code', [textRun(lines.map((line) => line.trimEnd()).join('\n'))]);

  return rows.flatMap((row) => {
    const fields = row.flatMap((cell, column) => {
      const name = inline(header[column]?.tokens ?? []);
      const value = cellOf(cell, column === 0 ? { bold: true } : {});
      return [textRun(column === 0 ? '' : '\n'), ...name, textRun(name.length > 0 ? ': ' : ''), ...value];
    });
    return item(fields, depth);
  });
}
