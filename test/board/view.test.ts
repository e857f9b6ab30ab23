import { expect, test } from 'vitest';
import { boardOf } from '../../src/board/view/board.ts';
import { closingNotice, failureNotices } from '../../src/board/view/notices.ts';
import { draw } from '../../src/cli/terminal/draw.ts';
import { PREPARING, withStep } from '../../src/model/progress.ts';
import type { Task } from '../../src/model/task.ts';
import { plain } from '../../src/model/text.ts';
import { artifact, boardContext, task, turn } from './fixture.ts';

const ended = (harness: string, more: Partial<Task> = {}) =>
  task(harness, { state: 'succeeded', startedAt: 0, endedAt: 38_000, runs: [{ usage: {} }], answer: 'Done.', ...more });
const running = (harness: string) => task(harness, { state: 'running', startedAt: 30_000, runs: [{ usage: {} }] });
const steps = (...texts: string[]) => texts.reduce((all, text) => withStep(all, { kind: 'tool', text }), PREPARING);

test('a board with a row in each state', () => {
  const usage = { costUsd: 0.18, turns: 5, inputTokens: 41_200, outputTokens: 950, contextShare: 0.075 };
  const rows = turn(
    ended('claude', {
      runs: [{ model: 'sonnet', effort: 'high', usage }],
      artifact: artifact(['a.ts', 'b.ts', 'c.ts', 'd.ts', 'e.ts']),
      verification: { result: 'passed', output: '12 passed' },
    }),
    ended('codex', {
      state: 'failed',
      endedAt: 9000,
      answer: '',
      failure: { code: 'not_logged_in', remedy: 'codex login' },
    }),
    running('opencode'),
    task('amp'),
  );
  const view = boardOf(
    rows,
    boardContext(steps('Read: a.ts', 'Bash: npm test'), { why: { kind: 'harness', cap: 1 }, place: 1 }),
  );
  expect(draw(view, (action) => `[${action}]`)).toMatchInlineSnapshot(`
    "1✓ 1✗ 1▶ 1… · 0:42
    > add rate limiting to /login

    ✓ claude · c2ude · 0:38
      Done.

      5 files +140 −10 · verify passed · $0.18
      \`a.ts\` +28 −2
      \`b.ts\` +28 −2
      \`c.ts\` +28 −2
      +2 more
      sonnet · high effort

      [integrate c2ude]
      [diff c2ude]
      [discard c2ude]

    ✗ codex · c2dex · 0:09
      not logged in: run \`codex login\` on the host
      cost unknown

      [retry c2dex]
      [continue c2dex]

    ▶ opencode · o2ode · 0:12
      Bash: npm test

      [cancel o2ode]

    … amp · a2amp
      queued, next in line: 1 of 1 amp slots busy (waits up to 1 h)

      [cancel a2amp]
    implement · shop-api · $0.18 + 1 run of unknown cost"
  `);
});

test('one harness alone shows its last steps, and that it is thinking', () => {
  const activity = { ...steps(...'abcdef'), doing: 'thinking' as const };
  expect(draw(boardOf(turn(running('claude')), boardContext(activity)))).toMatch(
    /\+2 earlier\s+c\s+d\s+e\s+f\s+thinking\nimplement/,
  );
});

test('a cost that was not reported is never zero, and one that was is', () => {
  const footer = (...tasks: Task[]) =>
    draw(boardOf(turn(...tasks), boardContext()))
      .split('\n')
      .at(-1);
  expect(footer(ended('amp'))).toBe('implement · shop-api');
  expect(footer(ended('claude', { runs: [{ usage: { costUsd: 0 } }] }))).toMatch(/\$0\.00$/);
  expect(footer(ended('claude', { runs: [{ usage: { costUsd: 0.001 } }] }), running('amp'))).toMatch(/<\$0\.01$/);
});

test('a quarantine is said while it lasts', () => {
  const stuck = ended('claude', { state: 'interrupted', failure: { code: 'exit_unconfirmed' }, phase: 'working' });
  expect(draw(boardOf(turn(stuck), boardContext()))).toContain('Its worktree is quarantined');
  expect(draw(boardOf(turn({ ...stuck, phase: 'done' }), boardContext()))).toContain('the quarantine is over');
});

test('a failure has a reply of its own only if other rows go on', () => {
  const failed = ended('codex', { state: 'failed', endedAt: 9000, failure: { code: 'harness_failed' } });
  const keys = (...others: Task[]) => failureNotices(turn(failed, ...others)).map(({ key }) => key);
  expect(keys(running('claude'))).toEqual(['failure:c2dex']);
  expect(keys(ended('claude'))).toEqual(['failure:c2dex']);
  expect(keys(ended('claude', { endedAt: 5000 }))).toEqual([]);
  expect(keys(task('claude', { base: { task: failed.id, mustSucceed: true } }))).toEqual([]);
  expect(keys()).toEqual([]);
});

test('a long turn closes by calling everyone who did not cancel it themselves', () => {
  const closing = (notifyAfter: number, ...tasks: Task[]) =>
    plain(closingNotice(turn(...tasks), notifyAfter)?.view.summary ?? '');
  const cancelled = ended('codex', { state: 'cancelled', failure: { code: 'cancelled' }, cancelledBy: 'UALICE' });
  expect(closing(30_000, ended('claude'), ended('amp', { person: 'UBOB' }))).toBe(
    '@UALICE @UBOB add rate limiting to /login · 2✓',
  );
  expect(closing(30_000, { ...cancelled, cancelledBy: 'UROOT' })).toBe(
    '@UALICE ✗ add rate limiting to /login · cancelled',
  );
  expect(closing(30_000, cancelled)).toBe('');
  expect(closing(60_000, ended('claude'))).toBe('');
  expect(closing(0, ended('claude'), running('amp'))).toBe('');
});

test("a terminal is shown none of a harness's control codes", () => {
  const answer = 'a\u001b[2Jb\u001b]52;c;eA==\u0007c\rd\u009be';
  expect(draw(boardOf(turn(ended('claude', { answer })), boardContext()))).not.toMatch(/(?!\n)\p{Cc}/u);
});
