import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idsOn, prepareBot, startBot } from '../support/bot.ts';
import { makeRepo } from '../support/repo.ts';

test('review is handed the uncommitted diff, skips verify, and nothing that it writes is offered', async () => {
  const { repo, ask, runs } = await startBot({ workspace: { verify: 'exit 1' } });
  await repo.write('app.txt', 'one\ntwo\nthree\nfour\nfive\nsix\n');
  const board = await ask('review ; write sneaky.txt x', '✓ ant');
  expect(runs()[0]?.prompt).toContain('+six');
  expect(board.text).toContain('verify skipped (read-only)');
  expect(board.text).toContain('Those changes are not offered');
  expect(board.buttons).toEqual([]);
});

test('--scope and --pr point the harness at paths, a branch or a pull request', async () => {
  const { repo, ask, runs, env } = await startBot();
  await repo.git('switch', '--create', 'topic');
  await repo.write('branch.txt', 'committed on the branch\n');
  await repo.git('add', '.');
  await repo.git('commit', '--message=Branch');
  await ask('review --scope src,test', '✓ ant');
  await ask('review --scope pr', '✓ ant');
  await ask('review --pr 12', 'needs the GitHub CLI');
  writeFileSync(join(env.PATH, 'gh'), '#!/bin/sh\necho "+asked for $*"', { mode: 0o755 });
  await ask('review --pr #12', '✓ ant');
  expect(runs().map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining('Keep to these paths: src, test'),
    expect.stringContaining('+committed on the branch'),
    expect.stringContaining('+asked for pr diff --color=never 12'),
  ]);
});

test('verify runs in the lane after collection, and changes neither the outcome nor the artifact', async () => {
  const { ask } = await startBot({
    workspace: { verify: 'cat new.txt; touch litter.txt; exit 1' },
    config: { limits: { verifyTimeout: '3s' } },
  });
  const board = await ask('write new.txt seen by verify', 'verify failed');
  expect(board.text).toMatch(/✓ ant.*\n1 file \+1 −0.*\n⚠ verify failed[\s\S]*\nseen by verify$/);
  const followUp = await ask('write more.txt more', 'verify failed', { thread: board.thread });
  expect(followUp.text).toContain('2 files');
  expect(followUp.text).not.toContain('Unsaved');
  await ask('—verify “sleep 600” say hi', /✓ ant[\s\S]*⚠ verify timed out/, { user: 'UROOT' });
});

test("modes beside the config apply, and a repository's own only if it is trusted", async () => {
  const mode = '---\npermission: readonly\ntask: Count the files.\n---\nFrom the repository.';
  const [known, foreign] = await Promise.all(
    ['tally', 'sneak'].map((name) => makeRepo({ [`.threadlane/modes/${name}.md`]: mode })),
  );
  const workspaces = { known: { path: known?.path, trusted: true }, foreign: { path: foreign?.path } };
  const { control, start, ask, runs } = await prepareBot({ config: { workspaces } });
  mkdirSync(join(control, 'modes/bee'), { recursive: true });
  writeFileSync(join(control, 'modes/bee/plan.md'), 'Plan like a bee.');
  await start();
  await ask('tally', /^tally · known · 1✓.*\nCount the files/);
  await ask('--workspace foreign --mode sneak go', 'There is no mode sneak');
  await ask('ant,bee plan the move', '2✓');
  const planned = runs().filter(({ prompt }) => prompt.includes('Plan like a bee.'));
  expect(planned.map(({ name, task }) => [name, task])).toEqual([['bee', 'plan the move']]);
});

test('log, where, status, history, use, new and help answer in the thread', async () => {
  const other = await makeRepo({ 'other.txt': 'other' });
  const bot = await prepareBot({ config: { limits: { maxTranscripts: 1, dailyBudgetUsd: 5 } } });
  writeFileSync(
    bot.file,
    JSON.stringify({ ...bot.config, workspaces: { ...bot.config.workspaces, blog: { path: other.path } } }),
  );
  const { slack, ask, runs } = bot;
  expect((await bot.start()).output()).toContain('report no cost: ant, bee, cat');
  const board = await ask('--model max write a.txt a ; say for the record', 'max (as configured)');
  const { thread } = board;
  const [id] = idsOn(board);

  await slack.mention('log', { thread });
  await expect.poll(() => slack.files[0]?.content).toMatch(/words: for the record[\s\S]*outcome: succeeded/);
  await ask('where', runs()[0]?.cwd ?? '?', { thread });
  const status = await ask('status', '0 of 4 slots busy · 0 queued · 1 pending');
  expect(status.text).toMatch(
    /1 run of unknown cost · budget \$5.00[\s\S]*✗ claude · not installed[\s\S]*ant \w+ · shop · 1 file/,
  );
  await ask('history', `✓ ant ${id}`);
  await ask('history', 'no tasks here', { channel: 'COTHER' });
  await ask('', 'security-audit');

  await ask('use blgo', 'Choose from shop, blog', { thread });
  await ask('use Blog', 'now works in blog', { thread });
  await ask('new', 'new conversation', { thread });
  await ask('read other.txt', /general · blog · 1✓/, { thread });
  await ask(`log ${id}`, 'no longer kept', { thread });
  await ask('use bee', 'now go to bee', { thread });
  await ask('say hi', '✓ bee', { thread });
});

test('bad input is answered with its cause and a right example, and runs nothing', async () => {
  const { ask, runs } = await startBot({ config: { limits: { objectiveChars: 50 } } });
  await ask('--modle opus fix it', 'Did you mean --model sonnet?');
  await ask('--budget lots fix it', 'cannot be lots. Write it like --budget 2.50');
  await ask('--harness nope fix it', 'There is no harness nope');
  await ask('implement', 'The task itself is missing');
  await ask('x'.repeat(51), 'That is 51 characters');
  await ask('cancel', 'Nothing is running');
  expect(runs()).toEqual([]);
});
