import { expect, test } from 'vitest';
import { breachOf, meter } from '../../../support/feishu/limits.ts';

function card(...elements: object[]): string {
  return JSON.stringify({ schema: '2.0', config: { update_multi: true }, body: { elements } });
}

const markdown = (content: string) => ({ tag: 'markdown', content });

test.each([
  ['bytes', card(markdown('长'.repeat(10_000)))],
  ['202 elements', card(...Array(101).fill({ tag: 'div', text: { tag: 'plain_text', content: 'a' } }))],
  ['too many tables', card(markdown('|a|\n|-|\n|b|\n\n'.repeat(5)))],
  ['image key', card(markdown('![a](https://a.example/a.png)'))],
  ['names nobody', card(markdown('<at id=nobody></at>'))],
  ['not a known tag', card({ tag: 'action', actions: [] })],
  ['not a shared card', JSON.stringify({ schema: '2.0', body: { elements: [markdown('a')] } })],
])('the stand-in refuses a card over: %s', (why, content) => {
  expect(breachOf(content)?.why).toContain(why);
});

test('the stand-in refuses calls past a rate, for each key by itself', () => {
  const allows = meter(1);
  expect(['a', 'a', 'b'].map(allows)).toEqual([true, false, true]);
});
