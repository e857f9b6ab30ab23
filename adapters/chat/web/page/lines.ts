import type { Diff, DiffLine } from '../../../../src/ports/queries.ts';
import { drawCode, pairsOf } from './code.ts';
import { type Comment, drawComment, keyOf } from './comments.ts';
import { t } from './language.ts';
import { h, memoized, type Tree } from './tree.ts';

const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

const codeOf = memoized(({ lines, files, file }: Diff) => drawCode(lines, files[file]?.path ?? ''));

/** The open file's lines, with each comment under the last line that it is about. */
export function drawLines(diff: Diff, isSplit: boolean, comments: readonly Comment[]): Tree {
  const { lines, card, file, page, whole } = diff;
  const code = codeOf(diff);
  const keys = lines.map(keyOf);
  const commented = new Set(comments.flatMap(({ from, to }) => lines.slice(keys.indexOf(from), keys.indexOf(to) + 1)));
  const first = lines.find(({ kind }) => kind !== 'hunk');

  const drawLine = (line: DiffLine | undefined, sides: readonly ('before' | 'after')[]): Tree => {
    if (!line) return h('div', { class: 'absent' });
    const label = line.after
      ? t('Comment on line {0}', line.after)
      : t('Comment on removed line {0}', line.before ?? '');
    // Tab stops at the first line only. The arrow keys reach the others.
    const tabindex = line === first ? '0' : '-1';
    return h(
      'div',
      { class: line.kind, 'data-commented': commented.has(line) ? '' : undefined },
      h(
        'button',
        { class: 'numbers', 'data-line': keyOf(line), 'aria-label': label, tabindex },
        sides.map((side) => h('span', {}, String(line[side] ?? ''))),
      ),
      h('span', { class: 'sign' }, SIGNS[line.kind]),
      code.get(line),
    );
  };

  const rows = (isSplit ? pairsOf(lines) : lines.map((line) => [line])).flatMap((row) => {
    const [left, right] = row;
    if (left?.kind === 'hunk') return h('div', { class: 'hunk' }, left.text);
    const under = comments.filter(({ to }) => row.some((line) => line && keyOf(line) === to));
    const drawn = isSplit
      ? h('div', { class: 'pair' }, drawLine(left, ['before']), drawLine(right, ['after']))
      : drawLine(left, ['before', 'after']);
    return [drawn, ...under.map(drawComment)];
  });
  const elsewhere = comments.filter(({ to }) => !keys.includes(to));
  const key = [card.row.id, file, page, whole, isSplit].join();
  return h('div', { key, class: 'lines' }, rows, elsewhere.map(drawComment));
}
