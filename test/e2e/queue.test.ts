import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

test('an extra task queues and says why, --no-queue refuses, and a cancelled one never starts', async () => {
  const { slack, ask, sees, runs, open } = await startHost({ config: { limits: { concurrent: 1 } } });
  await ask('wait go', '▶ ant');
  const second = await ask('say second', 'queued, next in line: 1 of 1 slots busy (waits up to 1 h)');
  const third = await ask('say third', 'number 2 in line');
  await ask('--no-queue say fourth', 'Nothing was started');
  await slack.click(second, 'Cancel');
  await sees(second, 'cancelled by @UALICE before it started');
  open('go');
  await sees(third, '✓ ant');
  expect(runs().map(({ task }) => task)).toEqual(['wait go', 'say third']);
});

test("threads take turns, and a harness's cap holds up nobody else", async () => {
  const { ask, sees, runs, open } = await startHost({
    config: { limits: { concurrent: 2 } },
    harnesses: { cat: { maxConcurrent: 1 } },
  });
  await ask('cat wait end', '▶ cat');
  await expect.poll(runs).toHaveLength(1);
  await ask('cat say capped', '1 of 1 cat slots busy');
  const greedy = await ask('ant,bee for ant wait go', '1▶ 1…');
  await ask('ant say modest', 'queued');
  open('go');
  await sees(greedy, '2✓');
  expect(runs().map(({ name, task }) => `${name} ${task}`)).toEqual([
    'cat wait end',
    'ant for ant wait go',
    'ant say modest',
    'bee for ant wait go',
  ]);
});

test('simultaneous requests join one board and never overdraw tasksPerTurn', async () => {
  const { slack, sees } = await startHost({ config: { limits: { tasksPerTurn: 3 } } });
  const { thread } = await slack.mention('wait never');
  await Promise.all([1, 2, 3, 4].map((n) => slack.mention(`say ${n}`, { thread })));
  expect(idsOn(await sees({ thread }, '1▶ 2…'))).toHaveLength(3);
  await expect.poll(() => slack.replies(thread).filter(({ text }) => text.includes('tasksPerTurn'))).toHaveLength(2);
  await expect.poll(() => slack.reactions).toHaveLength(2);

  const board = await sees({ thread }, '1▶ 2…');
  expect(JSON.stringify(board.blocks)).toContain('Stop all 3 tasks?');
  await slack.click(board, 'Cancel all');
  await sees({ thread }, '3✗');
});

test('the queue and a silent harness both time out, and the work is kept', async () => {
  const { ask } = await startHost({ config: { limits: { idleTimeout: '3s' } } });
  const silent = await ask('write half.txt half ; wait never', 'timed out: silent for 3 s');
  expect(silent.text).toContain('partial: 1 file');

  const queue = await startHost({ config: { limits: { concurrent: 1, queueTimeout: '2s' } } });
  await queue.ask('wait never', '▶ ant');
  expect((await queue.ask('say late', 'timed out after 2 s in the queue')).buttons).toEqual(['Retry']);
  await expect.poll(() => queue.runs().map(({ pid }) => isAlive(pid))).toEqual([true]);
});

test('a workspace that leads elsewhere by the time its task starts runs nothing', async () => {
  const [real, other] = await Promise.all([makeRepo({ a: 'a' }), makeRepo({ b: 'b' })]);
  const link = join(tempDir(), 'link');
  symlinkSync(real.path, link);
  const { ask, sees, runs, open } = await startHost({
    workspace: { path: link },
    config: { limits: { concurrent: 1 } },
  });
  await ask('say started ; wait go', /\nstarted/);
  const queued = await ask('write x.txt x', 'queued');
  symlinkSync(other.path, `${link}.new`);
  renameSync(`${link}.new`, link);
  open('go');
  await sees(queued, `the workspace has changed: it was ${real.path} and now leads to ${other.path}`);
  expect(runs()).toHaveLength(1);
});

test('without git, tasks run in the folder one at a time, and overlapping folders count as one', async () => {
  const folder = tempDir();
  mkdirSync(join(folder, 'inner'));
  const workspaces = { outer: { path: folder }, inner: { path: join(folder, 'inner') } };
  const { ask, sees, open } = await startHost({ config: { workspaces } });
  await ask('wait go', 'outer is not a git repository');
  const second = await ask('bee --workspace inner write x.txt x', 'is using this workspace, which has no git');
  open('go');
  expect((await sees(second, '✓ bee')).buttons).toEqual([]);
  expect(readFileSync(join(folder, 'inner/x.txt'), 'utf8')).toBe('x\n');
});
