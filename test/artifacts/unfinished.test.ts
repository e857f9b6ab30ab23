import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../../src/board/result.ts';
import { closingNotice } from '../../src/board/view/notices.ts';
import { rowOf } from '../../src/board/view/row.ts';
import type { Task } from '../../src/model/task.ts';
import { plain } from '../../src/model/text.ts';
import { artifact, boardContext, task, turn } from '../board/fixture.ts';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { makeRepo } from '../support/repo.ts';

/** A task that has met a conflict in app.txt. */
async function conflicted(script: string, mine = 'mine\n', start = 'start\n') {
  const host = await startHost({ repo: await makeRepo({ 'app.txt': start }) });
  const board = await host.ask(script, /[✓✗] ant/);
  const here = { thread: board.thread };
  await host.repo.write('app.txt', mine);
  await host.ask('integrate', 'conflicts with', here);
  return { ...host, here, board: await host.sees(board, /[✓✗] ant[\s\S]*conflicts with/) };
}

const origin = { checkpoint: { commit: 'b' }, ancestors: [], worktree: '/lane' };

test.for<[string, Partial<Task>]>([
  ['a failing check', { verification: { result: 'failed', output: '' } }],
  ['a check that timed out', { verification: { result: 'timed_out', output: '' } }],
  ['conflict markers', { notes: [{ code: 'conflict_remains', detail: 'a' }] }],
  ['one side of a conflict', { oneSided: ['a'] }],
  ['unfinished work', { origin: { ...origin, unfinished: ['a2aaa'] } }],
])('a task with %s has succeeded, but is not marked so', ([, more]) => {
  const ended = task('claude', { state: 'succeeded', startedAt: 0, endedAt: 9, artifact: artifact(['a']), ...more });
  const row = rowOf(ended, boardContext(), true);
  const integrate = row.buttons.find(({ action }) => action.startsWith('integrate '));
  expect([row.state, plain(row.title)[0], integrate?.style]).toEqual(['failed', '✗', undefined]);
  expect(plain(closingNotice(turn(ended), 0)?.view.summary ?? '')).toMatch(/^@UALICE ✗ add rate/);
  expect(resultOf(ended)).toMatchObject({ state: 'succeeded', artifact: { partial: 'origin' in more } });
});

test('a follow-up on unfinished work is partial, and so is its retry', async () => {
  const { ask } = await startHost();
  const first = await ask('write a.txt a ; fail broke', 'partial: 1 file');
  const here = { thread: first.thread };
  const second = await ask('write b.txt b ; unless b.txt fail broke', 'partial: 2 files', here);
  const retried = await ask(`retry ${idsOn(second)[0]}`, /partial: 2 files[\s\S]*continues/, here);
  expect(retried.text).toContain(`It holds the unfinished work of ${idsOn(first)[0]}\n`);
  expect(retried.text).not.toMatch(/✓|failed/);
});

test('a retry that succeeds completes the unfinished work', async () => {
  const { ask } = await startHost();
  const first = await ask('write a.txt a ; unless unfinished fail broke', 'partial: 1 file');
  expect((await ask('retry', /✓ ant.*\n1 file/, { thread: first.thread })).text).not.toContain('partial');
});

test('a Resolve of unfinished work is partial', async () => {
  const { ask, here } = await conflicted('write app.txt theirs ; unless markers fail broke ; write app.txt both');
  await ask('resolve', /✗ ant.*\npartial: 1 file[\s\S]*holds the unfinished work/, here);
});

test('a Resolve that leaves markers replaces nothing, and can be tried again, once for a double click', async () => {
  const { slack, ask, sees, here, board, runs, open, control } = await conflicted(
    'unless markers write app.txt theirs ; when markers write other.txt x ; when markers wait go',
  );
  open('go');
  const attempt = await ask('resolve', /✗ ant[\s\S]*markers are left in app\.txt/, here);
  expect(attempt.buttons[0]).toBe('Resolve');
  expect((await sees(here, /✓ ant[\s\S]*conflicts with/)).buttons[0]).toBe('Resolve');
  rmSync(join(control, 'gate-go'));
  await Promise.all([attempt, board].map((row) => slack.click(row, 'Resolve')));
  await sees(here, 'has been given to');
  open('go');
  await sees(here, /✗ ant[\s\S]*markers are left/, [attempt.ts]);
  expect(runs()).toHaveLength(3);

  const mended = await ask('write app.txt both', '✓ ant', here);
  await sees(here, new RegExp(`${idsOn(board)[0]}[^]*Superseded by ${idsOn(mended)[0]}`));
});

test.for([
  ['changes nothing', 'say done'],
  ['fails', 'fail broke'],
])('a Resolve that %s can be tried again', async ([, step]) => {
  const { ask, here, runs } = await conflicted(`unless markers write app.txt theirs ; when markers ${step}`);
  for (const attempt of [1, 2]) {
    await ask('resolve', /✗ ant[\s\S]*resolves the conflict/, here);
    expect(runs()).toHaveLength(1 + attempt);
  }
});

test.for([
  ['ours', 'unless markers write app.txt theirs'],
  ['theirs', 'write app.txt theirs'],
])('a Resolve that keeps only %s of a binary file says so', async ([, script = '']) => {
  const { ask, sees, here } = await conflicted(script, 'mine\0', 'start\0');
  const attempt = await ask('resolve', /✗ ant[\s\S]*Only one side of the conflict is kept in app\.txt/, here);
  expect(attempt.buttons[0]).toBe('Resolve');
  expect((await sees(here, /✓ ant/)).text).not.toContain('Superseded');
});

test('a follow-up on a Resolve that dropped one side says so too', async () => {
  const { ask, here } = await conflicted('write app.txt theirs', 'mine\0', 'start\0');
  await ask('resolve', 'Only one side', here);
  await ask('write other.txt x', /✗ ant[\s\S]*Only one side[\s\S]*builds on/, here);
});

test('any task that adds conflict markers is marked, and one that removes them is not', async () => {
  const { ask } = await startHost({ repo: await makeRepo({ old: '<<<<<<< HEAD\na\n=======\n>>>>>>> b\n' }) });
  await ask('write old mended', '✓ ant');
  await ask(String.raw`write new a\n>>>>>>> feature`, /✗ ant[\s\S]*markers are left in new/);
});

test('a follow-up on a task that was cancelled halfway is partial', async () => {
  const { ask, sees, slack } = await startHost();
  const first = await ask('write a.txt a ; say halfway ; wait never', /\nhalfway/);
  await slack.click(first, 'Cancel');
  await sees(first, 'partial: 1 file');
  await ask('write b.txt b', /✗ ant.*\npartial: 2 files/, { thread: first.thread });
});
