import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

test('nobody is allowed by default, and a stranger is told once, with their id', async () => {
  const { slack, ask, runs, program } = await startBot({ config: { access: {} } });
  expect(program.output()).toContain('Nobody may use the bot yet');
  const { thread } = await ask('write x.txt x', /not allowed.*UALICE.*access\.users/);
  await slack.mention('please', { thread });
  await ask('me too', 'UBOB', { thread, user: 'UBOB' });
  expect(slack.replies(thread)).toHaveLength(2);
  expect(runs()).toEqual([]);
});

test("a stranger's or a colleague's click changes nothing, and an admin's counts", async () => {
  const { slack, repo, ask, sees } = await startHost();
  const board = await ask('write new.txt new', '✓ ant');
  const before = await repo.state();
  await slack.click(board, 'Integrate', { user: 'UEVE' });
  await sees(board, /not allowed.*UEVE/);
  await slack.click(board, 'Integrate', { user: 'UBOB' });
  await sees(board, /@UBOB \w+ was started by alice/);
  await ask('discard', 'was started by', { thread: board.thread, user: 'UBOB' });
  await ask(board.actions[0] ?? '', 'no task', { user: 'UBOB' });
  expect(await repo.state()).toEqual(before);
  await slack.click(board, 'Integrate', { user: 'UROOT' });
  await sees(board, 'Integrated into shop by @UROOT');
});

test("a bare cancel stops the sender's tasks, and from an admin who has none, everyone's", async () => {
  const { slack, sees } = await startHost();
  const { thread } = await slack.mention('ant wait never');
  await slack.mention('bee wait never', { thread, user: 'UBOB' });
  await slack.mention('cat wait never', { thread, user: 'UROOT' });
  await sees({ thread }, '3▶');
  await slack.say('cancel', { thread, user: 'UEVE' });
  await sees({ thread }, 'UEVE');
  await slack.say('cancel', { thread, user: 'UBOB' });
  await sees({ thread }, /1✗ 2▶[\s\S]*✗ bee/);
  await slack.say('取消', { thread, user: 'UROOT' });
  await sees({ thread }, /2✗ 1▶[\s\S]*▶ ant/);
  await slack.say('stop', { thread, user: 'UROOT' });
  await sees({ thread }, '3✗');
});

test('privileged flags need an admin, and danger shows a banner', async () => {
  const { ask, runs } = await startHost({
    config: { allowDangerous: true, defaults: { harness: 'ant', maxBudgetUsd: 1 } },
  });
  await ask('--verify "touch x" say hi', 'Only an admin may use --verify');
  await ask('--danger say hi', 'Only an admin');
  await ask('--budget 5 say hi', 'above $1.00');
  expect(runs()).toEqual([]);
  const board = await ask('--danger --budget 5 say hi', '✓ ant', { user: 'UROOT' });
  expect(board.text).toContain('⚠ danger: no sandbox and no approvals for ant');
  expect(board.text).toContain('ant cannot enforce a budget');
});

test('chat credentials reach no child, no log, no record and no message', async () => {
  const bot = await startBot({ workspace: { verify: 'env' } });
  const { slack, repo, ask, sees, runs, program, config } = bot;
  await repo.write('leak.txt', `token ${slack.botToken}`);
  const board = await ask('read leak.txt ; remove leak.txt', 'verify passed');
  await slack.click(board, 'Diff');
  await slack.mention('log', { thread: board.thread });
  await sees(board, '-token [secret]');
  await expect.poll(() => slack.files.length).toBe(1);
  expect(board.text).toContain('token [secret]');
  await program.stop();

  const records = readdirSync(config.dataDir).filter((name) => name.startsWith('store'));
  const everything = JSON.stringify([
    runs().map(({ env }) => env),
    program.output(),
    slack.files,
    slack.replies(board.thread),
    records.map((name) => readFileSync(join(config.dataDir, name), 'latin1')),
  ]);
  expect(everything).toContain('THREADLANE_RUN');
  expect([slack.botToken, slack.appToken].filter((token) => everything.includes(token))).toEqual([]);
});

test("a harness's own key is masked in the board, the diff, the transcript and the log", async () => {
  const key = 'sk-a-key-of-the-harness';
  const { slack, repo, ask, sees, program } = await startBot({ harnesses: { ant: { env: { ANT_API_KEY: key } } } });
  await repo.write('key.txt', key);
  const board = await ask('read key.txt ; flood 600 ; remove key.txt', '✓ ant');
  await slack.click(board, 'Diff');
  await slack.mention('log', { thread: board.thread });
  await expect.poll(() => slack.files.map(({ content }) => content.includes('[secret]'))).toEqual([true, true]);
  await sees(board, '-[secret]');
  const cut = await ask(`${'x'.repeat(40)} ${key} ${'x'.repeat(120)} ${key}`, '✓ ant');
  expect(cut.text + (await ask('history', 'Recent', { thread: cut.thread })).text).not.toContain('sk-a');
  expect(JSON.stringify([slack.replies(board.thread), slack.files, program.output()])).not.toContain(key);
});
