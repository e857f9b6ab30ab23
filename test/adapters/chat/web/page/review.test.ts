import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawCode, pairsOf } from '../../../../../adapters/chat/web/page/code.ts';
import { withCommentOn } from '../../../../../adapters/chat/web/page/comments.ts';
import { drawDiff } from '../../../../../adapters/chat/web/page/diff.ts';
import { tokenize } from '../../../../../adapters/chat/web/page/highlight.ts';
import { stretchesOf } from '../../../../../adapters/chat/web/page/stretches.ts';
import { type Child, textOf } from '../../../../../adapters/chat/web/page/tree.ts';
import { drawView } from '../../../../../adapters/chat/web/page/view.ts';
import { ZH } from '../../../../../adapters/chat/web/page/zh.ts';
import { linesOf } from '../../../../../src/operator/queries/patch.ts';
import type { Card, Diff } from '../../../../../src/ports/queries.ts';
import { PACKAGE_ROOT } from '../../../../../src/settings/files.ts';

const diffOf = (hunk: string) => linesOf(`diff --git a/a b/a\n@@ -1,9 +1,9 @@\n${hunk}`).slice(1);
const code = fc
  .array(fc.constantFrom(...'ab ', '\n', '"', '/*', '*/', '<span>', '&amp;', '😀', '😁', 'const '))
  .map((all) => all.join(''));

function textsOf(className: string, child: Child): string[] {
  if (typeof child === 'string') return [];
  return child.attributes.class === className
    ? [textOf(child)]
    : child.children.flatMap((one) => textsOf(className, one));
}

test.each<[Partial<Diff['files'][number]>, number | undefined, string[]]>([
  [{ status: 'added' }, 4, ['A new file.', 'This file, or its diff, is larger than 4 MB, so it is not shown.']],
  [{ status: 'renamed', from: 'two\nlines' }, undefined, ['Renamed from two\\nlines.']],
])('a file with no lines, %j, has its notes', (facts, overMb, notes) => {
  const card: Card = {
    thread: { platform: 'slack', channel: 'C1', id: '1' },
    objective: 'add it',
    harness: 'ant',
    workspace: 'shop',
    row: { kind: 'row', id: 'k3f9a', state: 'succeeded', title: ['✓ ant'], details: [], bodies: [], buttons: [] },
    asks: [],
  };
  const files: Diff['files'] = [{ path: 'a', added: 0, removed: 0, status: 'modified', kind: 'text', ...facts }];
  const open = { file: 0, page: 0, pages: 1, lines: [], canExpand: false, whole: false, overMb };
  const diff: Diff = { kind: 'diff', card, candidates: [], commit: 'c', files, ...open };
  expect(textsOf('fact', drawDiff(diff, { isSplit: false, comments: [] }))).toEqual(notes);
});

test('colours and marks never change a text, nor split a character', () => {
  fc.assert(
    fc.property(code, code, code, (shared, a, b) => {
      const lines = tokenize(a, 'ts').map((tokens) => tokens.map(({ text }) => text).join(''));
      expect(lines.join('\n')).toBe(a);
      const pair = [shared + a + shared, shared + b + shared] as const;
      const sides = stretchesOf(...pair).map((side) => side.map(({ text }) => text));
      expect(sides.map((side) => side.join(''))).toEqual(pair);
      expect(sides.flat().filter((text) => /\p{Cs}/u.test(text))).toEqual([]);
    }),
  );
});

test.each([
  ['let total = 1;', 'let totals = 1;', ['totals']],
  ['f(one two, x)', 'f(three four, x)', ['three four']],
  ['if (a) return b;', 'if (c) return d;', ['c', 'd']],
  ['nothing alike', 'quite another line', []],
])('from %j to %j, the marked words are %j', (before, after, marked) => {
  expect(stretchesOf(before, after)[1].flatMap(({ text, changed }) => (changed ? text : []))).toEqual(marked);
});

test('side by side, each removed line stands beside the line that took its place', () => {
  const pairs = pairsOf(diffOf('-a\n-b\n+A\n c\n+d'));
  expect(pairs.map((pair) => pair.map((line) => line?.text ?? '.').join(''))).toEqual(['aA', 'b.', 'cc', '.d']);
});

test('a character with no shape is named, but not a carriage return that every line has', () => {
  const named = (hunk: string) =>
    [...drawCode(diffOf(hunk), 'a.txt').values()].flatMap((line) => textsOf('invisible', line));
  expect(named('-admin\n+ad\u202emin\r')).toEqual(['U+202E', 'CR']);
  expect(named('-a\r\n+b\r')).toEqual([]);
});

test('an empty comment is stretched to the next line that is pressed, and a written one is not', () => {
  const lines = diffOf(' a\n-b\n+B\n c');
  const stretched = withCommentOn('1:1', 'a', lines, withCommentOn(':2', 'a', lines, []));
  expect(stretched).toMatchObject([{ side: 'after', first: 1, last: 2, quote: ' a\n-b\n+B' }]);
  const written = stretched.map((comment) => ({ ...comment, text: 'Why?' }));
  expect(withCommentOn('2:', 'a', lines, written)).toMatchObject([...written, { side: 'before', first: 2, last: 2 }]);
});

test("a message's code is coloured as its language", () => {
  const drawn = (language: string, text: string) =>
    drawView({ summary: '', parts: [{ kind: 'body', format: 'code', language, text, fileName: 'a' }] });
  expect(textsOf('added', drawn('diff', '@@ -1 +1 @@\n-a\n+b\n'))).toEqual(['+b\n']);
  expect(textsOf('hljs-keyword', drawn('python', 'import os'))).toEqual(['import']);
  expect(textOf(drawn('no-such-language', 'a < b'))).toBe('a < b');
});

test('each Chinese phrase of the page has the values of its English, and none is left over', () => {
  const folder = join(PACKAGE_ROOT, 'adapters/chat/web');
  const source = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /(?<!zh)\.(ts|html)$/.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join();
  const values = (text: string): string => String(text.match(/\{\d\}/g)?.sort());
  expect(Object.entries(ZH).filter(([english, chinese]) => values(english) !== values(chinese))).toEqual([]);
  // A single word may be a state or a kind of entry, which the page gets from the server.
  expect(Object.keys(ZH).filter((phrase) => !/^[a-z]+$/.test(phrase) && !source.includes(phrase))).toEqual([]);
});
