import { readdirSync, renameSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { startHostOn } from '../support/either-platform.ts';
import { prepareHost } from '../support/host.ts';
import { tempDir } from '../support/repo.ts';

test('an Integrate that was killed is taken back at the start, with its workspace renamed and another missing', async () => {
  const bot = await prepareHost();
  const { repo, slack, ask, sees } = bot;
  const first = await bot.startProgram();
  const names = Array.from({ length: 200 }, (_, n) => `f${n}`);
  const board = await ask(names.map((name) => `write ${name} x`).join(' ; '), '✓ ant');
  const written = (): string[] => readdirSync(repo.path).filter((name) => names.includes(name));
  const watcher = watch(repo.path, (_, name) => name === 'f0' && first.stop('SIGKILL'));
  onTestFinished(() => watcher.close());
  await slack.click(board, 'Integrate');
  await first.exit;
  watcher.close();
  const wasComplete = written().length === names.length;

  const gone = join(bot.control, 'gone');
  const workspaces = { blog: { path: gone }, store: { path: repo.path } };
  writeFileSync(bot.file, JSON.stringify({ ...bot.config, workspaces }));
  const second = await bot.startProgram();

  await second.printed(/There is no folder at .*gone\. Requests for blog are refused until it is back/);
  expect(wasComplete ? [0, names.length] : [0]).toContain(written().length);
  await ask('say hello', `cannot be used: there is no folder at`);
  if (written().length === 0) await slack.click(await sees(board, 'the bot stopped part-way'), 'Integrate');
  await sees(board, 'Integrated');
  expect(written()).toHaveLength(names.length);
});

test('what was done, failed or queued before a rename keeps the settings of its workspace', async () => {
  const workspace = { deliver: 'branch', env: { SHOP: 'open' } };
  const config = { limits: { concurrent: 1 } };
  const { repo, chat, ask, sees, runs, open, rewrite, reload } = await startHostOn('slack', { workspace, config });
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  const done = await ask('write new.txt new', '✓ ant');
  const failed = await ask('fail broken', '✗ ant');
  await ask('wait go', '▶ ant');
  const queued = await ask('write late.txt late', '… ant');
  const checkout = await repo.git('status', '--porcelain');

  rewrite({ workspaces: { store: { path: repo.path, ...workspace } } });
  await reload();
  open('go');

  expect((await sees(queued, '✓ ant')).buttons).toContain('Create branch');
  expect(runs().at(-1)?.env.SHOP).toBe('open');
  await chat.mention('integrate', { thread: done.thread });
  await sees(done, 'Committed to the branch');
  expect(await repo.git('log', '--format=', '--name-only', '--branches', '--not', 'HEAD')).toBe('new.txt');
  expect(await repo.git('status', '--porcelain')).toBe(checkout);
  await chat.click(failed, 'Retry');
  await sees(failed, 'retried as');
});

test("a crashed run's agent is ended although its workspace is missing at the start", async () => {
  const bot = await prepareHost();
  const first = await bot.startProgram();
  const board = await bot.ask('say waiting ; wait never', /\nwaiting/);
  await first.stop('SIGKILL');
  const pid = bot.runs()[0]?.pid ?? 0;
  expect(isAlive(pid)).toBe(true);

  renameSync(bot.repo.path, join(bot.control, 'away'));
  await bot.startProgram();
  await bot.sees(board, '✗ ant');
  expect(isAlive(pid)).toBe(false);
});

test('a bot that is started in an activated venv says that tasks do not use it', async () => {
  const venv = tempDir();
  const program = await (await prepareHost({ env: { VIRTUAL_ENV: venv } })).startProgram();
  await program.printed(new RegExp(`Tasks do not use the active Python venv ${venv}`));
});
