import fc from 'fast-check';
import { expect, test } from 'vitest';
import { render } from '../../../../adapters/chat/slack/render/index.ts';
import { bold, code, mention, say } from '../../../../src/model/text.ts';
import type { Part, View } from '../../../../src/model/view.ts';
import { breachOf } from '../../../support/slack/limits.ts';
import { buttonsIn, type Node, pingsOf, textOf, visibleText, walk } from '../../../support/slack/reading.ts';
import { anyString, SEEDED } from '../boards.ts';
import { body, row } from './setup.ts';

function drawn(view: View, form?: 'simple') {
  const { text, blocks, shortened } = render(view, form);
  const content = { text, blocks: blocks as Node[] };
  return { content, shortened, text: visibleText(content), buttons: buttonsIn(content.blocks) };
}

function board(parts: Part[]) {
  return drawn({ summary: 'board', parts });
}

function ids(count: number): string[] {
  return Array.from({ length: count }, (_, at) => `t${at + 1}`);
}

test('twelve long answers share the room, and each says where the rest is', () => {
  const long = ids(12).map((id) => row(id, [body(`Answer of ${id}. ${'More words. '.repeat(2000)}`, `${id}.md`)]));
  const { text, shortened } = board([...long, row('short', [body('All of this fits.')])]);

  expect(shortened).toEqual(ids(12).map((id) => `${id}.md`));
  expect(text).toContain('All of this fits.');
  for (const id of ids(12)) {
    expect(text).toMatch(
      new RegExp(`−6 in ${id}\n+Answer of ${id}\\..{300,}…\nShortened. The whole text is in ${id}.md`),
    );
  }
});

test('one answer gets nearly the whole message', () => {
  const answer = 'word '.repeat(1700).trim();
  const { text, shortened } = board([row('a', [body(answer)])]);
  expect(text).toContain(answer);
  expect(shortened).toEqual([]);
});

test('an answer is reported as shortened even when the part that was read is small', () => {
  const { shortened } = board([body(`start${'\n'.repeat(20_000)}end`)]);
  expect(shortened).toEqual(['answer.md']);
});

test('dividers part several rows, but not a single one from its heading', () => {
  const types = (parts: Part[]) => board(parts).content.blocks.map((block) => block.type);
  const oneRow = ['rich_text', 'context', 'actions'];
  expect(types([row('a'), row('b')])).toEqual([...oneRow, 'divider', ...oneRow]);
  expect(types([{ kind: 'line', text: 'heading' }, row('a')])).toEqual(['rich_text', ...oneRow]);
});

test('forty rows share blocks, and each button names its row', () => {
  const { text, buttons } = board(ids(40).map((id) => row(id)));
  expect(text).toContain('40 · ✓ claude t40 0:38\n3 files +84 −6 in t40');
  expect(buttons.filter((button) => textOf(button) === '40 · Diff')).toMatchObject([{ value: 'Diff:t40' }]);
});

test('a muted line is small print, where only a real mention is markup', () => {
  const { content } = board([{ kind: 'line', tone: 'muted', text: say`${'*a_b*'} by ${mention('UALICE')}` }]);
  const elements = [
    { type: 'plain_text', text: '*a_b* by' },
    { type: 'mrkdwn', text: '<@UALICE>' },
  ];
  expect(content.blocks).toMatchObject([{ type: 'context', elements }]);
});

test('muted lines share a block, so eight full rows keep their dividers and small print', () => {
  const details = ['a.ts', 'b.ts', 'c.ts', '7 turns'].map((text) => ({ kind: 'line', tone: 'muted', text }) as const);
  const { blocks } = board(ids(8).map((id) => ({ ...row(id, [body('Done.')]), details }))).content;
  expect(blocks.filter(({ type }) => type === 'context').map(textOf)).toEqual(
    Array(8).fill('a.ts\nb.ts\nc.ts\n7 turns'),
  );
  expect(blocks.filter(({ type }) => type === 'divider')).toHaveLength(7);
});

test('a person from another platform is plain text', () => {
  const { content, text } = drawn({ summary: mention('!here'), parts: [{ kind: 'line', text: mention('ou_7d8') }] });
  expect(text).toBe('@ou_7d8');
  expect(pingsOf(content)).toEqual([]);
});

test('a button can ask before it counts', () => {
  const button = { label: 'Cancel all', action: 'cancel', style: 'danger', confirm: 'Stop 3 tasks?' } as const;
  const { buttons } = board([{ kind: 'buttons', buttons: [button] }]);
  expect(buttons).toMatchObject([{ style: 'danger', confirm: { text: { text: 'Stop 3 tasks?' } } }]);
});

const anyText = fc.array(fc.oneof(anyString, anyString.map(bold), anyString.map(code)), { maxLength: 3 });
const anyLine = fc.record({
  kind: fc.constant('line' as const),
  text: anyText,
  tone: fc.constantFrom(undefined, 'heading', 'quote', 'muted', 'warning'),
});
const anyBody = fc
  .tuple(anyString, fc.uuid(), fc.constantFrom('markdown', 'code'))
  .map(([text, name, format]) => body(text, name, format));
const anyButtons = fc.array(
  fc.record({
    label: anyText,
    action: fc.string({ minLength: 1, maxLength: 200 }),
    confirm: fc.option(anyText, { nil: undefined }),
  }),
  { maxLength: 5 },
);
const anyRow = fc
  .record({
    title: anyText,
    details: fc.array(anyLine, { maxLength: 6 }),
    bodies: fc.array(anyBody, { maxLength: 2 }),
    buttons: anyButtons,
  })
  .map((fields) => ({ ...row('id'), ...fields }));
const anyView = fc
  .tuple(
    anyText,
    fc.array(fc.oneof(anyLine, anyBody), { maxLength: 4 }),
    fc.array(anyRow, { maxLength: 40, size: 'max' }),
    anyButtons,
  )
  .map(([summary, top, rows, buttons]): View => ({ summary, parts: [...top, ...rows, { kind: 'buttons', buttons }] }));

test.each([undefined, 'simple'] as const)('any board fits, pings nobody and keeps its buttons (form: %s)', (form) => {
  const property = fc.property(anyView, (view) => {
    const { content, text, buttons, shortened } = drawn(view, form);
    const actions = view.parts.flatMap((part) => ('buttons' in part ? part.buttons : [])).map(({ action }) => action);

    expect(breachOf(content, 'edit')).toBeUndefined();
    expect(pingsOf(content)).toEqual([]);
    expect(content.text).not.toMatch(/[<>]/);
    expect(walk(content.blocks).filter((node) => node.type === 'mrkdwn' || (node.url && node.text))).toEqual([]);
    expect(buttons.map((button) => button.value)).toEqual(actions);
    expect(text.split('Shortened.').length - 1).toBe(shortened.length);
    expect(/\p{Surrogate}/u.test(text + content.text)).toBe(false);
  });
  fc.assert(property, { ...SEEDED, numRuns: 20 });
});
