import { describe, expect, test } from 'vitest';
import { drawFile, PREVIEW_LINES } from '../../../../../adapters/chat/web/page/file.ts';
import { drawMarkdown } from '../../../../../adapters/chat/web/page/markdown.ts';
import { type Child, type Tree, textOf } from '../../../../../adapters/chat/web/page/tree.ts';
import { drawView } from '../../../../../adapters/chat/web/page/view.ts';
import { bold, code, mention, say } from '../../../../../src/model/text.ts';

function elementsIn(children: Child[]): Tree[] {
  return children.flatMap((child) => (typeof child === 'string' ? [] : [child, ...elementsIn(child.children)]));
}

const tagsIn = (children: Child[]): string[] => elementsIn(children).map(({ tag }) => tag);
const wordsIn = (children: Child[]): string => children.map(textOf).join('');

describe('Markdown', () => {
  test.each([
    ['# Done', 'h3', 'Done'],
    ['**a** `b &amp; c` d &amp; \\*', 'p strong code', 'a b &amp; c d & *'],
    ['- [x] a\n  1. b', 'ul li ol li', '☑ ab'],
    ['| a |\n|--:|\n| b |', 'table thead tr th tbody tr td', 'ab'],
    ['> ```js\n> a < b\n> ```', 'blockquote pre', 'a < b'],
    ['<script>go()</script>', 'pre', '<script>go()</script>'],
    ['a <img src=x onerror=go()>', 'p', 'a <img src=x onerror=go()>'],
    ['https://a.test/x', 'p a', 'https://a.test/x'],
    ['[https://a.test](https://b.test)', 'p a', 'https://a.test (https://b.test/)'],
    ['[docs][1]\n\n[1]: https://b.test', 'p a', 'docs (https://b.test/)'],
    ['<https://\u0430.test/>', 'p a', 'https://xn--80a.test/'],
    ['![chart](https://b.test/c.png)', 'p a', 'chart (https://b.test/c.png)'],
    ['[run](javascript:go)', 'p code', 'run (javascript:go)'],
    ['[login.ts](src/login.ts)', 'p code', 'login.ts (src/login.ts)'],
  ])('%j is drawn as %s', (source, tags, words) => {
    const drawn = drawMarkdown(source);
    expect(tagsIn(drawn).join(' ')).toBe(tags);
    expect(wordsIn(drawn)).toBe(words);
  });

  test('that nests too deeply is still shown', () => {
    const source = `${'>'.repeat(20_000)} words`;
    expect(wordsIn(drawMarkdown(source))).toBe(source);
  });
});

describe('a view', () => {
  test('has only the styles that the bot gave it', () => {
    const text = say`${mention('you')} ${bold('claude')} ran ${code('ls')}: ${'**[a](https://b.test)**'}`;
    const drawn = [drawView({ summary: '', parts: [{ kind: 'line', text }] })];
    expect(tagsIn(drawn)).toEqual(['div', 'p', 'span', 'strong', 'code']);
    expect(wordsIn(drawn)).toBe('@you claude ran ls: **[a](https://b.test)**');
  });

  test('keeps a row’s title whole, and its button’s action and question', () => {
    const buttons = [{ label: 'Cancel', action: 'cancel:k3f9a', confirm: say`Stop ${'claude'}?` }];
    const row = { id: 'k3f9a', title: say`▶ ${bold('claude')} · 0:38`, details: [], bodies: [], buttons };
    const elements = elementsIn([drawView({ summary: '', parts: [{ kind: 'row', state: 'running', ...row }] })]);
    expect(elements.filter(({ tag }) => tag === 'p').map(textOf)).toEqual(['▶ claude · 0:38']);
    expect(elements.find(({ tag }) => tag === 'button')?.attributes).toMatchObject({
      'data-action': 'cancel:k3f9a',
      'data-confirm': 'Stop claude?',
    });
  });
});

describe('a file', () => {
  const open = (name: string, content: string): Tree =>
    drawFile({ kind: 'file', id: 'f1', at: 0, name, bytes: content.length }, { name, content });

  test('that is a patch tells headers from changed lines that look like them', () => {
    const patch = 'diff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -1,2 +1,2 @@\n--- comment\n+++ sum\n same\n';
    const lines = elementsIn([open('k3f9a.patch', patch + patch)]).find(({ tag }) => tag === 'pre')?.children ?? [];
    const kinds = ['path', 'header', 'header', 'hunk', 'removed', 'added', 'context'];
    expect(elementsIn(lines).map(({ attributes }) => attributes.class)).toEqual([...kinds, ...kinds]);
  });

  test('that is too long to show whole says so', () => {
    expect(textOf(open('log.txt', 'line\n'.repeat(PREVIEW_LINES)))).not.toContain('the rest');
    expect(textOf(open('log.txt', 'line\n'.repeat(PREVIEW_LINES + 5)))).toContain('the rest: 5 of');
  });
});
