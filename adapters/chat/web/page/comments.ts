import type { LineComment } from '../../../../src/ports/operator.ts';
import type { DiffLine } from '../../../../src/ports/queries.ts';
import { clip } from '../../../../src/util/strings.ts';
import { t } from './language.ts';
import { h, type Tree } from './tree.ts';

/** A comment that has not been sent. It spans the lines with the keys `from` and `to`. */
export interface Comment extends LineComment {
  key: string;
  from: string;
  to: string;
}

/** The agent has the files, so a quote need only be enough to find the place by. */
const QUOTE_CHARS = { line: 300, all: 6000 };
const SIGNS = { added: '+', removed: '-', context: ' ', hunk: '' };

/** The same in every layout and part of a file's diff. */
export function keyOf({ before, after }: DiffLine): string {
  return `${before ?? ''}:${after ?? ''}`;
}

export function isWritten({ text }: Comment): boolean {
  return text.trim() !== '';
}

/** Starts a comment on a line. While the last one is still empty it is stretched to that line, which needs no Shift key. */
export function withCommentOn(
  line: string,
  path: string,
  lines: readonly DiffLine[],
  comments: readonly Comment[],
): Comment[] {
  const keys = lines.map(keyOf);
  const empty = comments.find((comment) => comment.path === path && !isWritten(comment));
  const ends = [line, empty?.from, empty?.to].map((key) => keys.indexOf(key ?? line)).filter((index) => index >= 0);
  const [top, bottom] = [Math.min(...ends), Math.max(...ends)];
  const range = lines.slice(top, bottom + 1);
  const side = range.some(({ after }) => after !== undefined) ? 'after' : 'before';
  const numbers = range.flatMap((one) => one[side] ?? []);
  const quote = range.map(({ kind, text }) => SIGNS[kind] + clip(text, QUOTE_CHARS.line)).join('\n');
  const comment: Comment = {
    key: crypto.randomUUID(),
    from: keys[top] ?? line,
    to: keys[bottom] ?? line,
    path,
    side,
    first: Math.min(...numbers),
    last: Math.max(...numbers),
    quote: clip(quote, QUOTE_CHARS.all),
    text: '',
  };
  return [...comments.filter(isWritten), comment];
}

export function loadComments(task: string): Comment[] {
  return JSON.parse(sessionStorage.getItem(`comments ${task}`) ?? '[]');
}

export function saveComments(task: string, comments: readonly Comment[]): void {
  sessionStorage.setItem(`comments ${task}`, JSON.stringify(comments.filter(isWritten)));
}

export function drawComment(comment: Comment): Tree {
  const { key, side, first, last, text } = comment;
  const one = side === 'after' ? 'Comment on line {0}' : 'Comment on removed line {0}';
  const label = t(last > first ? 'Comment on lines {0} to {1}' : one, first, last);
  const placeholder = t('What should change? Press another line number first to include more lines.');
  return h(
    'div',
    { key, class: 'comment' },
    h('span', { class: 'about' }, label),
    h('button', { 'data-remove': key }, t('Remove')),
    h('textarea', { 'data-comment': key, 'aria-label': label, placeholder }, text),
  );
}
