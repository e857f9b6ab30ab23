import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { PHRASES } from '../../../../adapters/chat/feishu/phrases.ts';
import { type Form, render } from '../../../../adapters/chat/feishu/render/index.ts';
import { code, mention, say } from '../../../../src/model/text.ts';
import { type Body, textView, type View } from '../../../../src/model/view.ts';
import { breachOf } from '../../../support/feishu/limits.ts';
import { buttonsIn, type Card, markdownIn, pingsOf, visibleText } from '../../../support/feishu/reading.ts';
import { anyBoard, anyString, buttonsOf, SEEDED } from '../boards.ts';
import { board, body, row } from './setup.ts';

function drawn(view: View, form: Form = 'full', phrases = PHRASES.en) {
  const { card, shortened } = render(view, { form, phrases, tag: 't0123456789abcdef012' });
  const content = JSON.stringify(card);
  expect(breachOf(content)).toBeUndefined();
  return { card: JSON.parse(content) as Card, shortened };
}

function cardOf(part: Body): Card {
  return drawn({ summary: 'done', parts: [part] }).card;
}

/** What a CommonMark parser, such as Feishu's, makes of an answer as we send it. */
function html(answer: string): string {
  return marked
    .parse(markdownIn(cardOf(body(answer))).join('\n\n'), { async: false })
    .replace(/&#(\d+);/g, (_entity, number) => String.fromCodePoint(Number(number)))
    .replace(/\n|<\/?p>/g, '');
}

test('any board is inside the limits, keeps every button and mentions nobody else', () => {
  const forms = fc.constantFrom<Form>('full', 'full', 'full', 'simple', 'redacted');
  fc.assert(
    fc.property(anyBoard('UALICE'), forms, (view, form) => {
      const { card } = drawn(view, form);
      const kept = buttonsIn(card).map((button) => [button.behaviors?.[0]?.value?.action, Boolean(button.confirm)]);
      expect(kept).toEqual(buttonsOf(view).map(({ action, confirm }) => [action, confirm !== undefined]));
      expect(pingsOf(card).filter((who) => who !== 'UALICE')).toEqual([]);
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

test('any line reads as it was written, with none of it taken for markup', () => {
  const squeezed = (text: string) => text.replace(/\p{Surrogate}|\0/gu, '\ufffd').replace(/\s+/g, '');
  const short = anyString.filter((text) => text.length < 500);
  fc.assert(
    fc.property(short, short, (words, name) => {
      const { card } = drawn(textView(say`${words}${code(name)}.`));
      expect(squeezed(visibleText(card))).toBe(squeezed(words) + squeezed(`${name}.`));
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

test.each([
  ['这是**重点**。', '这是<strong>重点</strong>。'],
  ['**注意：**这是', '<strong>注意：</strong>这是'],
  ['用**`a.ts`**和**“引号”**吧', '用<strong><code>a.ts</code></strong>和<strong>“引号”</strong>吧'],
  ['**注意:**run it，**然后**看', '<strong>注意:</strong>run it，<strong>然后</strong>看'],
  ['***both*** ~~gone~~ ~5 or ~6', '<em><strong>both</strong></em> <del>gone</del> ~5 or ~6'],
  ['# Title\nsnake_case 2 * 3\n:DONE:', '<strong>Title</strong>snake_case 2 * 3<br>:DONE:'],
  ['- a\n  - b\n    1. c\n- d', '<ul><li>a<ul><li>b<ol><li>c</li></ol></li></ul></li><li>d</li></ul>'],
  ['3. a\n4. b', '<ol start="3"><li>a</li><li>b</li></ol>'],
  ['- [x] done', '<ul><li>☑ done</li></ul>'],
  ['> one\n>\n> two', '<blockquote>onetwo</blockquote>'],
  ['[docs](https://a.example/x_y)', 'docs (<a href="https://a.example/x_y">https://a.example/x_y</a>)'],
  ['![shot](https://a.example/s.png)', 'shot (<a href="https://a.example/s.png">https://a.example/s.png</a>)'],
  ['见https://a.example，然后', '见<a href="https://a.example">https://a.example</a>，然后'],
  ['https://a.example/?a&amp;b', '<a href="https://a.example/?a&amp;amp;b">https://a.example/?a&amp;amp;b</a>'],
  ['src/**/*.ts。**重点**', 'src/**/*.ts。<strong>重点</strong>'],
  ['[bank](https://bank.example@evil.example)', 'bank (https://bank.example@evil.example)'],
  ['[run](javascript:alert(1))', 'run (javascript:alert(1))'],
])('%j is drawn natively', (answer, expected) => {
  expect(html(answer)).toBe(expected);
});

test('tables are tables, as far as Feishu takes them, and then lists', () => {
  const table = '| 名称 | n |\n|---|--:|\n| `a\\|b` | **1** |\n\n';
  expect(html(table.repeat(6)).match(/<table>/g)).toHaveLength(4);
  expect(visibleText(cardOf(body(table.repeat(5))))).toBe(`${'名称 | n\na|b | 1\n'.repeat(4)}• 名称: a|b\n  n: 1`);
});

test.each(['\tif (a < b && c) {\n\n  **x** &amp; \\n 重点  \n}', '```\ninner\n```', 'ping("<at id=all></at>")'])(
  'the code %j is unchanged to the byte',
  (text) => {
    const fenced = `\`\`\`\`go\n${text}\n\`\`\`\``;
    const inList = `- item\n\n${fenced.replace(/^(?=.)/gm, '  ')}\n\n  - after`;
    for (const part of [body(text, 'a.diff', 'code'), body(fenced)]) expect(visibleText(cardOf(part))).toBe(text);
    expect(visibleText(cardOf(body(inList)))).toBe(`• item\n${text}\n• after`);
    expect(pingsOf(cardOf(body(fenced)))).toEqual([]);
  },
);

test('nobody is called everyone', () => {
  expect(pingsOf(drawn(textView(say`${mention('all')} ${mention('x></at><at id=all')}`)).card)).toEqual([]);
});

test('long answers share the room, and each says where the rest is', () => {
  const rows = ['a', 'b'].map((id) => row(id, [body('很长。'.repeat(9000), `${id}.md`)]));
  const { card, shortened } = drawn(board(...rows, row('c', [body('Short.', 'c.md')])), 'full', PHRASES.zh);
  expect(shortened).toEqual(['a.md', 'b.md']);
  expect(visibleText(card)).toMatch(/(很长。){1000}.*全文见 a\.md.*(很长。){1000}.*全文见 b\.md.*Short\./s);
});

test('a button keeps its style and its question', () => {
  const buttons = [{ label: 'Discard', action: 'discard a', style: 'danger' as const, confirm: 'Really?' }];
  expect(buttonsIn(drawn(board({ ...row('a'), buttons })).card)).toMatchObject([
    { type: 'danger', confirm: { title: { content: 'Discard' }, text: { content: 'Really?' } } },
  ]);
});

test('a view that no card could hold is still sent, and says what it lacks', () => {
  const rows = Array.from({ length: 300 }, (_, at) => row(`r${at}`, [body('An answer.', `${at}.md`)]));
  const { card, shortened } = drawn(board(...rows));
  expect(visibleText(card)).toContain('Not everything fits');
  expect(shortened).toContain('299.md');
});

test('an empty view, and Markdown too deep to parse, are drawn all the same', () => {
  expect(visibleText(drawn({ summary: 'done', parts: [] }).card)).toBe('done');
  expect(visibleText(cardOf(body(`${'>'.repeat(9000)} deep`)))).toContain('deep');
});
