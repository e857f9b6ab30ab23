import type { MarkedToken, Token, Tokens } from 'marked';
import { lex } from '../../shared/lexer.ts';
import { type Emphasis, resolveBreakTag, toRuns } from '../../shared/runs.ts';
import { type Block, type Run, urlRun } from './blocks.ts';

const DEEPEST_LIST = 5;

/** Parses Markdown into blocks. Returns undefined if it is nested too deeply to parse. */
export function fromMarkdown(source: string): Block[] | undefined {
  try {
    return blocksOf(lex(source.replaceAll('\0', '\ufffd'), 'boldPairs'), 0);
  } catch {
    return undefined;
  }
}

function blocksOf(tokens: Token[], depth: number): Block[] {
  const paragraph = (runs: Run[]): Block[] => [{ kind: 'paragraph', runs, depth: Math.min(depth, DEEPEST_LIST) }];
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case 'space':
      case 'def':
      case 'checkbox':
        return [];
      // A heading becomes bold text, because Feishu's headings are too large for a card.
      case 'heading':
        return paragraph(runsOf(token.tokens, { bold: true }));
      case 'paragraph':
      case 'text':
        return paragraph(runsOf(token.tokens ?? [token]));
      case 'code':
        return [{ kind: 'code', text: token.text, language: token.lang }];
      case 'blockquote':
        return blocksOf(token.tokens, 0).map((block) => ({ ...block, quoted: true }));
      case 'list':
        return token.items.flatMap((item, at) =>
          itemOf(item, depth, token.ordered ? `${Number(token.start) + at}.` : '-'),
        );
      case 'table':
        return [
          { kind: 'table', rows: [token.header, ...token.rows].map((row) => row.map((cell) => runsOf(cell.tokens))) },
        ];
      // Feishu's own divider would look like the one between two tasks.
      case 'hr':
        return paragraph([{ text: '———' }]);
      default:
        return paragraph([{ text: token.raw.trimEnd() }]);
    }
  });
}

function itemOf({ tokens, task, checked }: Tokens.ListItem, outer: number, marker: string): Block[] {
  const blocks = blocksOf(tokens, outer + 1);
  const [first] = blocks;
  const own = first?.kind === 'paragraph' && !first.marker && !first.quoted ? first.runs : undefined;
  const box = task ? [{ text: checked ? '☑ ' : '☐ ' }] : [];
  const depth = Math.min(outer + 1, DEEPEST_LIST);
  return [{ kind: 'paragraph', runs: [...box, ...(own ?? [])], depth, marker }, ...blocks.slice(own ? 1 : 0)];
}

function runsOf(tokens: Token[], emphasis?: Emphasis): Run[] {
  return toRuns(tokens, emphasis)
    .map(resolveBreakTag)
    .map(({ text, as, ...style }) =>
      as === 'url' ? urlRun(text, style) : { text, ...style, ...(as === 'code' && { as }) },
    );
}
