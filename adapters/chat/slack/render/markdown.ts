import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { inline } from './inline.ts';
import { type Prose, paragraph, type Run, textOf, words } from './prose.ts';

const DEEPEST_INDENT = 4;
/** About as many monospaced characters as a phone shows on one line. */
const PHONE_COLUMNS = 36;
const INDENTED_FENCE = /^( +)(```|~~~).*\n[\s\S]*?(?:^\1\2|$(?![\s\S]))/gm;

/** Markdown as prose, or nothing if it is nested too deeply to parse. */
export function fromMarkdown(source: string): Prose | undefined {
  try {
    return blocks(Lexer.lex(hideTabs(source)), 0).map((line) => ({ ...line, runs: line.runs.map(restoreTabs) }));
  } catch {
    return undefined;
  }
}

/** Inside a list, marked turns the leading tabs of code into spaces. They pass through it as NULs. */
function hideTabs(source: string): string {
  return source.replaceAll('\0', '\ufffd').replace(INDENTED_FENCE, (fence) => fence.replaceAll('\t', '\0'));
}

function restoreTabs(run: Run): Run {
  return run.type === 'text' ? { ...run, text: run.text.replaceAll('\0', '\t') } : run;
}

function blocks(tokens: Token[], depth: number): Prose {
  // Without extensions the lexer makes only marked's own kinds of token.
  return (tokens as MarkedToken[]).flatMap((token) => block(token, depth));
}

function block(token: MarkedToken, depth: number): Prose {
  switch (token.type) {
    case 'space':
    case 'def':
    case 'checkbox':
      return [];
    case 'heading':
      return spaced(inline(token.tokens, { bold: true }));
    case 'paragraph':
    case 'text':
      return spaced(inline(token.tokens ?? [token]));
    case 'code':
      return paragraph('code', [words(token.text)]);
    case 'blockquote':
      return blocks(token.tokens, depth).map((line) => (line.kind === 'plain' ? { ...line, kind: 'quote' } : line));
    case 'list':
      return token.items.flatMap((item, at) =>
        listItem(item, depth, token.start === '' ? undefined : token.start + at),
      );
    case 'table':
      return table(token, depth);
    case 'hr':
      return spaced([words('———')]);
    default:
      return spaced([words(token.raw.trimEnd())]);
  }
}

function spaced(runs: Run[]): Prose {
  return paragraph('plain', runs, { spaced: true });
}

/** An item in Slack holds only text, so code and nested lists follow it. */
function listItem({ tokens, task, checked }: Tokens.ListItem, depth: number, number?: number): Prose {
  const content = blocks(tokens, depth + 1);
  const firstOther = content.findIndex((line) => line.kind !== 'plain');
  const own = firstOther === -1 ? content : content.slice(0, firstOther);
  const text = own.flatMap(({ runs }, at) => (at === 0 ? runs : [words('\n'), ...runs]));
  const box = task ? [words(checked ? '☑ ' : '☐ ')] : [];
  return [...item([...box, ...text], depth, number), ...content.slice(own.length)];
}

function item(runs: Run[], depth: number, number?: number): Prose {
  return paragraph('item', runs, { indent: Math.min(depth, DEEPEST_INDENT), number });
}

/** A grid if a phone can show it aligned. Otherwise a list, with an item for each row and its cells under it. */
function table({ header, rows }: Tokens.Table, depth: number): Prose {
  const cells = [header, ...rows].map((row) => row.map((cell) => inline(cell.tokens).map(textOf).join('')));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
  const aligns = lines.every((line) => line.length <= PHONE_COLUMNS && /^[ -~]*$/.test(line));
  if (aligns || rows.length === 0) return paragraph('code', [words(lines.map((line) => line.trimEnd()).join('\n'))]);

  return rows.flatMap((row) => {
    const fields = row.flatMap((cell, column) => {
      const name = inline(header[column]?.tokens ?? []);
      const value = inline(cell.tokens, column === 0 ? { bold: true } : {});
      return [words(column === 0 ? '' : '\n'), ...name, words(name.length > 0 ? ': ' : ''), ...value];
    });
    return item(fields, depth);
  });
}
