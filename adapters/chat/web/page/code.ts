import type { DiffLine } from '../../../../src/ports/queries.ts';
import { languageOf, type Token, tokenize } from './highlight.ts';
import { t } from './language.ts';
import { type Stretch, stretchesOf, unmarked } from './stretches.ts';
import { type Child, h, type Tree } from './tree.ts';

/** A line beside the one that it replaced. A line that did not change is on both sides. */
export type Pair = [before: DiffLine | undefined, after: DiffLine | undefined];

/** A longer line has no syntax colours, and is folded around what changed in it. */
const LONG_LINE = 2000;
/** How much shows at each end of a folded stretch. */
const KEPT = { aroundAChange: 80, otherwise: 500 };
const INVISIBLE = /((?!\t)[\p{Cc}\p{Cf}\u00a0\u2028\u2029])/u;

/** Pairs each run of removed lines with the added lines that follow it, in order. */
export function pairsOf(lines: readonly DiffLine[]): Pair[] {
  const pairs: Pair[] = [];
  let unmatched: Pair[] = [];
  for (const line of lines) {
    const waiting = line.kind === 'added' ? unmatched.shift() : undefined;
    const pair: Pair = [line.kind === 'added' ? undefined : line, line.kind === 'removed' ? undefined : line];
    if (waiting) waiting[1] = line;
    else pairs.push(pair);
    if (line.kind === 'removed') unmatched.push(pair);
    else if (line.kind !== 'added') unmatched = [];
  }
  return pairs;
}

/** Draws the text of each line, with its syntax coloured and its changed words marked. */
export function drawCode(lines: readonly DiffLine[], path: string): Map<DiffLine, Tree> {
  const code = lines.filter(({ kind }) => kind !== 'hunk');
  // Where every line ends in a carriage return, showing it would say nothing.
  const isCrlf = code.every(({ text, unended }) => unended || text.endsWith('\r'));
  const textOf = ({ text }: DiffLine): string => (isCrlf ? text.replace(/\r$/, '') : text);
  const tokens = tokensOf(lines, textOf, languageOf(path));
  const drawn = new Map<DiffLine, Tree>();
  const draw = (line: DiffLine | undefined, stretches?: Stretch[]): void => {
    if (!line || line.kind === 'hunk') return;
    const pieces = drawStretches(stretches ?? unmarked(textOf(line)), tokens.get(line) ?? [{ text: textOf(line) }]);
    const ending =
      line.unended && line.kind !== 'context' && h('span', { class: 'invisible' }, t('no newline at the end'));
    drawn.set(line, h('span', { class: 'code' }, pieces, ending));
  };
  for (const [before, after] of pairsOf(lines)) {
    const [old, fresh] = before && after && before !== after ? stretchesOf(textOf(before), textOf(after)) : [];
    draw(before, old);
    draw(after, fresh);
  }
  return drawn;
}

/** Each side of a hunk is read as one piece of code, so that a comment or a string may span lines. */
function tokensOf(
  lines: readonly DiffLine[],
  textOf: (line: DiffLine) => string,
  language: string,
): Map<DiffLine, Token[]> {
  const hunks: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.kind === 'hunk') hunks.push([]);
    else if (line.text.length <= LONG_LINE) hunks.at(-1)?.push(line);
  }
  const sides = hunks.flatMap((hunk) => ['added', 'removed'].map((other) => hunk.filter(({ kind }) => kind !== other)));
  return new Map(
    sides.flatMap((side) => {
      const tokens = tokenize(side.map(textOf).join('\n'), language);
      return side.map((line, index) => [line, tokens[index] ?? []] as const);
    }),
  );
}

function drawStretches(stretches: readonly Stretch[], tokens: readonly Token[]): Child[] {
  const isLong = stretches.reduce((sum, { text }) => sum + text.length, 0) > LONG_LINE;
  let end = 0;
  return stretches.flatMap(({ text, changed }) => {
    const start = end;
    end += text.length;
    const kept = changed || stretches.length === 1 ? KEPT.otherwise : KEPT.aroundAChange;
    const pieces = isLong && text.length > 3 * kept ? drawFolded(text, kept) : drawSlice(tokens, start, end);
    return changed ? h('mark', {}, pieces) : pieces;
  });
}

function drawFolded(text: string, kept: number): Child[] {
  const [from = 0, to] = [kept, text.length - kept].map((at) => at + Number(/[\udc00-\udfff]/.test(text.charAt(at))));
  const folded = text.slice(from, to);
  return [
    ...drawVisibly(text.slice(0, from)),
    h(
      'button',
      { class: 'gap', 'aria-expanded': 'false' },
      t('Show {0} more characters', folded.length.toLocaleString('en')),
    ),
    h('span', {}, drawVisibly(folded)),
    ...drawVisibly(text.slice(to)),
  ];
}

function drawSlice(tokens: readonly Token[], start: number, end: number): Child[] {
  let next = 0;
  return tokens.flatMap(({ text, scope }) => {
    const at = next;
    next += text.length;
    const pieces = drawVisibly(text.slice(Math.max(0, start - at), Math.max(0, end - at)));
    return scope && pieces.length > 0 ? h('span', { class: scope }, pieces) : pieces;
  });
}

/** Names the characters that have no shape, such as one that reverses the text after it. */
function drawVisibly(text: string): Child[] {
  return text.split(INVISIBLE).flatMap((piece, index): Child | Child[] => {
    if (index % 2 === 0) return piece || [];
    const point = (piece.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    return h('span', { class: 'invisible' }, piece === '\r' ? 'CR' : `U+${point}`);
  });
}
