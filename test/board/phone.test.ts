import { expect, test } from 'vitest';
import { translated } from '../../src/board/language/translate.ts';
import { askView } from '../../src/board/view/asks.ts';
import { boardOf } from '../../src/board/view/board.ts';
import type { Ask } from '../../src/model/ask.ts';
import { type PlanItem, PREPARING, withStep } from '../../src/model/progress.ts';
import type { Task } from '../../src/model/task.ts';
import { type Language, plain } from '../../src/model/text.ts';
import { type Button, contentOf, type Part, type View } from '../../src/model/view.ts';
import { artifact, boardContext, task, turn } from './fixture.ts';

const usage = { costUsd: 0.18, turns: 5, inputTokens: 41_200, outputTokens: 950 };
const passed = { result: 'passed', output: '12 passed' } as const;
const failed = { result: 'failed', output: 'FAIL login.test.ts' } as const;

function ended(harness: string, more: Partial<Task>): Task {
  const runs = [{ model: `${harness}-1`, usage }];
  return task(harness, { state: 'succeeded', startedAt: 0, endedAt: 38_000, runs, answer: 'It is limited.', ...more });
}

function linesOf(part: Part): string[] {
  const labels = (buttons: Button[]) =>
    buttons.length ? [buttons.map(({ label }) => `[${plain(label)}]`).join(' ')] : [];
  if (part.kind === 'row') return [plain(part.title), ...contentOf(part).flatMap(linesOf), ...labels(part.buttons)];
  return part.kind === 'buttons' ? labels(part.buttons) : [plain(part.text)];
}

/** The notification, and then the message. */
function read(view: View, language: Language = 'en'): string {
  const { summary, parts } = translated(view, language);
  return [`(${plain(summary)})`, ...parts.flatMap(linesOf)].join('\n');
}

const inBoth = (...tasks: Task[]) =>
  (['en', 'zh'] as const).map((language) => read(boardOf(turn(...tasks), boardContext()), language)).join('\n\n');

test('a question', () => {
  const verification = { result: 'skipped_unchanged', output: '' } as const;
  expect(inBoth(ended('claude', { verification }))).toMatchInlineSnapshot(`
    "(✓ add rate limiting to /login · It is limited.)
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    no changes
    implement · shop-api · claude-1 · $0.18

    (✓ add rate limiting to /login · It is limited.)
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    没有改动
    implement · shop-api · claude-1 · $0.18"
  `);
});

test('a small fix', () => {
  expect(inBoth(ended('claude', { artifact: artifact(['login.ts']), verification: passed }))).toMatchInlineSnapshot(`
    "(✓ add rate limiting to /login · 1 file +28 −2 · verify passed)
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    1 file +28 −2 · verify passed
    \`login.ts\`
    [Integrate] [Diff] [Discard]
    implement · shop-api · claude-1 · $0.18

    (✓ add rate limiting to /login · 1 个文件 +28 −2 · 验证通过)
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    1 个文件 +28 −2 · 验证通过
    \`login.ts\`
    [合入] [差异] [丢弃]
    implement · shop-api · claude-1 · $0.18"
  `);
});

test('a failed check', () => {
  expect(inBoth(ended('claude', { artifact: artifact(['login.ts']), verification: failed }))).toMatchInlineSnapshot(`
    "(✗ add rate limiting to /login · verify failed · 1 file +28 −2)
    add rate limiting to /login
    ✗ claude · \`c2ude\` · 0:38 · verify failed
    It is limited.
    1 file +28 −2
    \`login.ts\`
    $ npm test
    FAIL login.test.ts
    [Fix] [Integrate] [Diff] [Discard]
    implement · shop-api · claude-1 · $0.18

    (✗ add rate limiting to /login · 验证未通过 · 1 个文件 +28 −2)
    add rate limiting to /login
    ✗ claude · \`c2ude\` · 0:38 · 验证未通过
    It is limited.
    1 个文件 +28 −2
    \`login.ts\`
    $ npm test
    FAIL login.test.ts
    [修复] [合入] [差异] [丢弃]
    implement · shop-api · claude-1 · $0.18"
  `);
});

test('a four-way fan-out', () => {
  expect(
    inBoth(
      ended('claude', { artifact: artifact(['login.ts', 'limit.ts']), verification: passed }),
      ended('codex', { artifact: artifact(['login.ts']), verification: passed }),
      ended('gemini', { artifact: artifact(['app.ts']), verification: failed }),
      ended('amp', { state: 'failed', answer: '', runs: [{ usage: {} }], failure: { code: 'rate_limited' } }),
    ),
  ).toMatchInlineSnapshot(`
    "(add rate limiting to /login · 2✓ 2✗)
    2✓ 2✗ · 0:38
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    2 files +56 −4 · verify passed · $0.18
    \`login.ts\` +28 −2
    \`limit.ts\` +28 −2
    claude-1
    [Integrate] [Diff] [Discard]
    ✓ codex · \`c2dex\` · 0:38
    It is limited.
    1 file +28 −2 · verify passed · $0.18
    \`login.ts\`
    codex-1
    [Integrate] [Diff] [Discard]
    ✗ gemini · \`g2ini\` · 0:38 · verify failed
    It is limited.
    1 file +28 −2 · $0.18
    \`app.ts\`
    gemini-1
    $ npm test
    FAIL login.test.ts
    [Fix] [Integrate] [Diff] [Discard]
    ✗ amp · \`a2amp\` · 0:38
    rate limited
    cost unknown
    [Retry] [Continue with …]
    claude and codex touch the same files: \`login.ts\`
    implement · shop-api · Total spend: $0.54 + 1 run of unknown cost

    (add rate limiting to /login · 2✓ 2✗)
    2✓ 2✗ · 0:38
    add rate limiting to /login
    ✓ claude · \`c2ude\` · 0:38
    It is limited.
    2 个文件 +56 −4 · 验证通过 · $0.18
    \`login.ts\` +28 −2
    \`limit.ts\` +28 −2
    claude-1
    [合入] [差异] [丢弃]
    ✓ codex · \`c2dex\` · 0:38
    It is limited.
    1 个文件 +28 −2 · 验证通过 · $0.18
    \`login.ts\`
    codex-1
    [合入] [差异] [丢弃]
    ✗ gemini · \`g2ini\` · 0:38 · 验证未通过
    It is limited.
    1 个文件 +28 −2 · $0.18
    \`app.ts\`
    gemini-1
    $ npm test
    FAIL login.test.ts
    [修复] [合入] [差异] [丢弃]
    ✗ amp · \`a2amp\` · 0:38
    被限流
    费用未知
    [重试] [转交给…]
    claude 和 codex 改动了相同的文件：\`login.ts\`
    implement · shop-api · 总费用：$0.54 + 1 次运行费用未知"
  `);
});

test('a detailed board keeps the tokens, a skipped check and the output of a check that passed', () => {
  const skipped = ended('codex', { verification: { result: 'skipped_readonly', output: '' } });
  const board = boardOf(turn(ended('claude', { verification: passed }), skipped), {
    ...boardContext(),
    detailed: true,
  });
  expect(read(board)).toMatch(/41\.2k tokens in[\s\S]*12 passed[\s\S]*verify skipped/);
});

test("the agent's to-do list takes the place of its earlier steps", () => {
  const plan = [...'abcdefg'].map(
    (text, at): PlanItem => ({ text, state: at < 2 ? 'done' : at > 2 ? 'pending' : 'active' }),
  );
  const activity = ['Read', 'Edit'].reduce((all, text) => withStep(all, { kind: 'tool', text }), {
    ...PREPARING,
    plan,
  } as typeof PREPARING);
  const board = (...names: string[]) =>
    read(boardOf(turn(...names.map((name) => task(name, { state: 'running' }))), boardContext(activity)));
  expect(board('claude')).toContain('\n2 of 7 done\n● b\n◐ c\n○ d\n○ e\n○ f\nEdit\n');
  expect(board('claude', 'codex')).toContain('\n2 of 7 done · c\nEdit\n');
});

test.each([
  ['Colour?', ['red', 'blue'], /\nColour\?\nOr say .*\n\[red\] \[blue\] \[Skip\]$/],
  ['Colour?\nred: warm', ['red', 'blue'], /\nColour\?\n1\. red: warm\n2\. blue\nOr say .*\n\[1\] \[2\] \[Skip\]$/],
  [
    'How?',
    ['Keep the old table until Friday'],
    /\nHow\?\n1\. Keep the old table until Friday\nOr say .*\n\[1\] \[Skip\]$/,
  ],
])('the options of %j are shown once', (text, choices, shown) => {
  const ask: Ask = { text, choices, at: 0 };
  expect(read(askView(task('claude', { state: 'running', asks: [ask] }), ask, 'c2ude/1', 60_000))).toMatch(shown);
});

test("an answer's paths lose the host's folders, and a picture has no line counts", () => {
  const origin = { worktree: '/data/lanes/shop-1', checkpoint: { commit: 'c' }, ancestors: [] };
  const answer = 'See /data/lanes/shop-1/a.ts and ![it](/data/outputs/c2ude/it.png).';
  const changes = { ...artifact([]), files: [{ path: 'a.png', added: 0, removed: 0 }] };
  const board = boardOf(turn(ended('claude', { origin, answer, artifact: changes })), boardContext());
  expect(read(board)).toContain('\nSee a.ts and ![it](it.png).\n1 file\n');
});
