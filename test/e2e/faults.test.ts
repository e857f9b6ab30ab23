import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { idsOn, startBot } from '../support/bot.ts';
import { prepareHost, startHost } from '../support/host.ts';
import { tempDir } from '../support/repo.ts';

function inStore(dataDir: string, statement: string): void {
  const database = new Database(join(dataDir, 'store.sqlite'));
  database.exec(statement);
  database.close();
}

test('a machine that sleeps past every limit times nothing out on waking', async () => {
  const limits = { concurrent: 1, idleTimeout: '20s', queueTimeout: '20s', approvalTimeout: '20s' };
  const { ask, sees, program, runs, open } = await startBot({ config: { limits } });
  const running = await ask('wait go', '▶ ant');
  const queued = await ask('say late', '… ant');
  await expect.poll(runs).toHaveLength(1);
  const signal = (name: string) => [program.pid, runs()[0]?.pid].map((pid) => pid && process.kill(pid, name));
  signal('SIGSTOP');
  await sleep(21_000);
  open('go');
  signal('SIGCONT');
  for (const board of [running, queued]) await sees(board, '✓ ant');
});

test('a copy of a data folder is refused while its original runs, and touches none of its tasks', async () => {
  const { config, file, cli, ask, sees, runs, open, start, stop } = await startHost();
  const board = await ask('say waiting ; wait go', /\nwaiting/);
  const copy = join(tempDir(), 'data');
  mkdirSync(copy);
  inStore(config.dataDir, `VACUUM INTO '${copy}/store.sqlite'`);
  const useDataDir = (dataDir: string) => writeFileSync(file, JSON.stringify({ ...config, dataDir }));
  useDataDir(copy);

  const stderr = expect.stringContaining(`${copy} is a copy of ${config.dataDir}, which is in use`);
  expect(await cli('start').exit).toMatchObject({ code: 1, stderr });
  open('go');
  await sees(board, '✓ ant');
  expect(runs()).toHaveLength(1);

  await stop();
  expect(await cli('gc').exit).toMatchObject({ code: 0 });
  // Having been opened once does not make it an original.
  useDataDir(config.dataDir);
  await start();
  useDataDir(copy);
  expect(await cli('gc').exit).toMatchObject({ code: 1, stderr });
  await stop();

  // A folder that was moved is no copy of the new one that runs in its place.
  renameSync(copy, `${copy}-moved`);
  await start();
  useDataDir(`${copy}-moved`);
  expect(await cli('gc').exit).toMatchObject({ code: 0 });
});

test('a data folder that cannot be used, or is from a newer release, gives one line and is left alone', async () => {
  const { config, file, cli, start, stop } = await prepareHost();
  await start();
  await stop();
  inStore(config.dataDir, `UPDATE keyv SET value = json_set(value, '$.value.format', 99) WHERE key LIKE 'meta:%'`);
  const before = readdirSync(config.dataDir).filter((name) => !name.startsWith('store'));
  expect(await cli('start').exit).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^[^\n]*format 99.*Upgrade Threadlane\.\n$/),
  });
  expect(readdirSync(config.dataDir).filter((name) => !name.startsWith('store'))).toEqual(before);

  writeFileSync(file, JSON.stringify({ ...config, dataDir: join(file, 'under-a-file') }));
  expect(await cli('start').exit).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^[^\n]*Cannot use .* as dataDir[^\n]*\n$/),
  });
});

test('a damaged record costs that turn, and nothing else', async () => {
  const { slack, ask, sees, stop, start, config, logLines } = await startHost();
  const [damaged, whole] = [await ask('write a.txt a', '✓ ant'), await ask('write b.txt b', '✓ ant')];
  await stop();
  inStore(
    config.dataDir,
    `UPDATE keyv SET value = '{"value":' WHERE key LIKE 'turns:%' AND value LIKE '%"${idsOn(damaged)[0]}"%'`,
  );
  await start();
  await slack.click(damaged, 'Integrate');
  await sees(damaged, 'There is no task');
  await expect.poll(() => logLines.join('\n')).toMatch(/damaged/);
  await ask('say still here', '✓ ant', { thread: damaged.thread });
  await slack.click(whole, 'Integrate');
  await sees(whole, 'Integrated into');
});

test('a flood from one person is cut off with one reply, and neither their cancel nor anyone else is', async () => {
  const { slack, ask, sees } = await startHost({ config: { limits: { requestsPerMinute: 2 } } });
  const { thread } = await slack.mention('wait never');
  for (let n = 0; n < 5; n++) await slack.mention('history', { thread });
  await slack.say('cancel', { thread });
  await sees({ thread }, 'Stopping');
  expect(
    slack
      .replies(thread)
      .map(({ text }) => /Recent|more than 2 in a minute|Stopping/.exec(text)?.[0])
      .filter(Boolean),
  ).toEqual(['Recent', 'more than 2 in a minute', 'Stopping']);
  await ask('say hi', '✓ ant', { user: 'UBOB' });
});

test('the log is JSON, and says who did what to which task in which thread', async () => {
  const { slack, ask, sees, program } = await startBot();
  const board = await ask('write a.txt a', '✓ ant');
  await slack.click(board, 'Discard', { user: 'UROOT' });
  await sees(board, 'Discarded by');
  const log = (await program.stop()).stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const [task, thread] = [idsOn(board)[0], `slack:CMAIN:${board.thread}`];
  expect(log).toEqual(
    expect.arrayContaining(
      [
        { msg: 'request admitted', thread, tasks: [task], person: 'UALICE' },
        { msg: 'task settled', thread, task, state: 'succeeded' },
        { command: 'discard', thread, target: task, person: 'UROOT' },
      ].map((entry) => expect.objectContaining(entry)),
    ),
  );
});

test('a platform that stumbles while the bot starts is tried again', async () => {
  const { slack, start, ask } = await prepareHost();
  slack.fail('auth.test', 503, 1);
  slack.fail('apps.connections.open', 'lost', 1);
  await start();
  await ask('say hi', '✓ ant');
});
