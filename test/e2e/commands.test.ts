import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { idsOn, prepareBot } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { makeRepo } from '../support/repo.ts';

test('log, where, status, history, use, new and help answer in the thread', async () => {
  const other = await makeRepo({ 'other.txt': 'other' });
  const bot = await prepareBot({ config: { limits: { maxTranscripts: 1, dailyBudgetUsd: 5 } } });
  writeFileSync(
    bot.file,
    JSON.stringify({ ...bot.config, workspaces: { ...bot.config.workspaces, blog: { path: other.path } } }),
  );
  const { slack, ask, runs } = bot;
  expect((await bot.start()).output()).toContain('report no cost: ant, bee, cat');
  const board = await ask('--model max write a.txt a ; say for the record', /✓ ant[\s\S]*max \(as configured\)/);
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
  await ask('read other.txt', /✓ \w+[\s\S]*general · blog/, { thread });
  await ask(`log ${id}`, 'no longer kept', { thread });
  await ask('use bee', 'now go to bee', { thread });
  await ask('say hi', '✓ bee', { thread });
});

test('bad input is answered with its cause and a right example, and runs nothing', async () => {
  const { ask, runs } = await startHost({ config: { limits: { objectiveChars: 50 } } });
  await ask('--modle opus fix it', 'Did you mean --model sonnet?');
  await ask('--budget lots fix it', 'cannot be lots. Write it like --budget 2.50');
  await ask('--harness nope fix it', 'There is no agent nope');
  await ask('ant --fresh', 'The task itself is missing');
  await ask('x'.repeat(51), 'That is 51 characters');
  await ask('cancel', 'Nothing is running');
  expect(runs()).toEqual([]);
});
