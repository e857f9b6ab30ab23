import { expect, test } from 'vitest';
import { render } from '../../../../adapters/chat/slack/render/index.ts';
import { type Node, textOf, visibleText, walk } from '../../../support/slack/reading.ts';
import { body } from './setup.ts';

function drawn(markdown: string) {
  const blocks = render({ summary: 'answer', parts: [body(markdown)] }).blocks as Node[];
  const nodes = walk(blocks);
  return {
    text: visibleText({ text: '', blocks }),
    all: (type: string) => nodes.filter((node) => node.type === type),
    styled: (style: string) => nodes.filter((node) => Object.hasOwn(Object(node.style), style)).map(textOf),
  };
}

test('headings and emphasis become styles', () => {
  const { text, styled } = drawn('# Plan\nUse **bold**, *slant*, ~~old~~ and `a < b`.\n\nFish &amp; chips, 2 \\* 3.');
  expect(text).toBe('Plan\nUse bold, slant, old and a < b.\n\nFish & chips, 2 * 3.');
  expect(['bold', 'italic', 'strike', 'code'].map(styled)).toEqual([['Plan', 'bold'], ['slant'], ['old'], ['a < b']]);
});

test('bold works next to Chinese text and punctuation', () => {
  const { text, styled } = drawn('这是**重点**。\n\n**注意：**先备份');
  expect(text).toBe('这是重点。\n\n注意：先备份');
  expect(styled('bold')).toEqual(['重点', '注意：']);
});

test.each([
  ['**甲：**乙**丙：**丁', 'bold', ['甲：', '丙：']],
  ['这是**“引用”**的', 'bold', ['“引用”']],
  ['调用**`login()`**即可', 'bold', ['login()']],
  ['**先改 `a.ts`：**再测试', 'bold', ['先改 ', 'a.ts', '：']],
  ['达到**100%**了', 'bold', ['100%']],
  ['*注意：*先备份', 'italic', ['注意：']],
  ['~~旧的。~~新的', 'strike', ['旧的。']],
  ['匹配*.ts和*.js', 'italic', []],
  ['写成`**注意：**这是`', 'code', ['**注意：**这是']],
])('emphasis in Chinese: %s', (markdown, style, expected) => {
  expect(drawn(markdown).styled(style)).toEqual(expected);
});

test('lists keep their nesting, numbers and boxes', () => {
  const { text, all } = drawn('3. one\n   - two\n     - [x] three\n4. four\n5. five');
  expect(text).toBe('3. one\n  • two\n    • ☑ three\n4. four\n5. five');
  expect(all('rich_text_list')).toHaveLength(4);
});

test('code is unchanged, in a list too', () => {
  const code = 'all:\n\techo "**a** &amp; <@UBOB>"  \n\n  [x](y)';
  const fenced = `\`\`\`make\n${code}\n\`\`\``;
  const { all } = drawn(`${fenced}\n\n- step\n${fenced.replace(/^/gm, '  ')}`);
  expect(all('rich_text_preformatted').map(textOf)).toEqual([code, code]);
});

test.each([
  ['alone', '', ''],
  ['in a quote', '> ', '> '],
  ['as an item', '1. ', '   '],
  ['in a nested item', '- a\n  - b\n\n    ', '    '],
])('code is unchanged to the byte %s', (_where, first, rest) => {
  const code = '\tif (a) {\r\n\t\t**注意：**这是 \ue000\r\n \t\n   \n\n```\n  end\t';
  const fenced = ['````js', ...code.split('\n'), '````'].map((line, at) => (at === 0 ? first : rest) + line);
  const { all, styled } = drawn(`${fenced.join('\n')}\n\n**after**`);
  expect(all('rich_text_preformatted').map(textOf)).toEqual([code]);
  expect(styled('bold')).toEqual(['after']);
});

test.each([
  ['见 https://example.com/a。然后', '见 https://example.com/a。然后', ['https://example.com/a']],
  ['see https://example.com/a', 'see https://example.com/a', ['https://example.com/a']],
  ['[docs](https://example.com)', 'docs (https://example.com)', ['https://example.com']],
  ['[https://a.example](https://b.example)', 'https://a.example (https://b.example)', ['https://b.example']],
  ['![chart](https://example.com/c.png)', 'chart (https://example.com/c.png)', ['https://example.com/c.png']],
  ['[login](src/login.ts)', 'login (src/login.ts)', []],
  ['[run](javascript:go)', 'run (javascript:go)', []],
  ['[a](https://a.example@b.example)', 'a (https://a.example@b.example)', []],
])('a link shows where it leads: %s', (markdown, shown, links) => {
  const { text, all } = drawn(markdown);
  expect(text).toBe(shown);
  expect(all('link')).toEqual(links.map((url) => ({ type: 'link', url })));
});

test('a narrow table is a grid and a wide one is a list', () => {
  const narrow = drawn('| File | Lines |\n|-|-:|\n| login.ts | 84 |');
  expect(narrow.all('rich_text_preformatted').map(textOf)).toEqual(['File      Lines\nlogin.ts     84']);

  const wide = drawn('| File | Change |\n|-|-|\n| login.ts | a token bucket in front of the handler |');
  expect(wide.text).toBe('• File: login.ts\nChange: a token bucket in front of the handler');
});

test('a table loses no cell to a bare bar, and a cell can break its line', () => {
  expect(drawn('| Test | Why |\n|-|-|\n| `a || b` | either |').text).toContain('`a || b` | either');
  expect(drawn('| 文件 | 改动 |\n|-|-|\n| a.ts | 一<br>二 |').text).toContain('改动: 一\n二');
});

test('a paragraph stands apart from the list above it', () => {
  expect(drawn('- one\n\nDone.').text).toBe('• one\n\nDone.');
});

test('a quote is a quote', () => {
  expect(drawn('> so it\n> says').all('rich_text_quote').map(textOf)).toEqual(['so it\nsays']);
});

test.each(['Promise<void> in <b>a.ts</b>', '<div>\nhello\n</div>', 'takes ~5s~ at most', '[Note]: unused'])(
  '%j stays as is',
  (text) => {
    expect(drawn(text).text).toBe(text);
  },
);

test('Markdown too deep to parse is still shown', () => {
  expect(drawn(`${'>'.repeat(8000)} deep`).text).toContain('deep');
});
