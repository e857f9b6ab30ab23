import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { atTerminal } from '../cli/terminal.ts';
import { isAlive } from '../process/rig.ts';
import { idsOn, prepareBot } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { launch, sealedEnvironment } from '../support/program.ts';
import { tempDir } from '../support/repo.ts';
import { webClient } from '../support/web.ts';

const oneLine = (pattern: string) => expect.stringMatching(new RegExp(`^[^\\n]*${pattern}[^\\n]*\\n$`));

test('a wrong call or config exits with 2, a wrong token with 1, each with one line', async () => {
  const { file, config, env, cli } = await prepareBot();
  expect(await launch(['start']).exit).toMatchObject({ code: 2, stderr: oneLine('There is no config') });
  expect(await launch(['nonsense']).exit).toMatchObject({ code: 2, stderr: oneLine('unknown command') });
  expect(await launch(['--version']).exit).toMatchObject({ code: 0, stdout: oneLine('\\d\\.\\d') });
  expect(await cli('run', '--budget x fix it').exit).toMatchObject({ code: 2, stderr: oneLine('--budget 2.50') });
  for (const [name, key] of [
    ['SLACK_BOT_TOKEN', 'botToken'],
    ['SLACK_APP_TOKEN', 'appToken'],
  ] as const) {
    const { exit } = launch(['start', '--config', file], { ...env, [name]: `${env[name]}-wrong` });
    expect(await exit).toMatchObject({ code: 1, stderr: oneLine(`slack.${key}`) });
  }
  writeFileSync(file, JSON.stringify({ ...config, limits: { concurrent: 'many' } }));
  expect(await cli('start').exit).toMatchObject({ code: 2, stderr: oneLine('limits.concurrent: expected') });
});

test('run works with no bot, and later runs can follow up, read the diff and integrate', async () => {
  const { cli, repo } = await prepareBot();
  const first = await cli('run', '--thread', 'login', 'write a.txt a ; say Wrote it.').exit;
  expect(first).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(/✓ ant[\s\S]*Wrote it\.[\s\S]* integrate \w{5}/),
  });

  const second = await cli('run', '--thread', 'login', '--json', '--verify', 'test -f "a.txt"', 'write b.txt b').exit;
  const { ok, tasks } = JSON.parse(second.stdout);
  expect({ ok, tasks }).toMatchObject({
    ok: true,
    tasks: [
      {
        harness: 'ant',
        state: 'succeeded',
        verify: { result: 'passed' },
        artifact: { files: [{ path: 'a.txt' }, { path: 'b.txt' }] },
      },
    ],
  });
  expect(JSON.parse((await cli('status', '--json').exit).stdout)).toMatchObject({
    botRunning: false,
    pending: [{ id: tasks[0].id }],
  });
  expect((await cli('run', `diff ${tasks[0].id}`).exit).stdout).toMatch(/^diff --git a\/a.txt/);
  expect((await cli('run', 'integrate', tasks[0].id).exit).code).toBe(0);
  expect(await repo.read('b.txt')).toBe('b\n');

  const failed = await cli('run', '--json', 'ant,bee for bee fail broken').exit;
  expect(failed.code).toBe(1);
  expect(JSON.parse(failed.stdout).tasks[1].problem.message).toContain('broken');
});

test('run goes through a running bot, whose caps hold, and a second bot refuses to start', async () => {
  const dataDir = join(tempDir(), 'a-path-too-long-for-a-socket'.repeat(4));
  const { cli, ask, open, runs, status } = await startHost({ config: { dataDir, limits: { concurrent: 1 } } });
  expect(await cli('start').exit).toMatchObject({ code: 1, stderr: oneLine('Another Threadlane is using') });
  await ask('wait go', '▶ ant');
  const { exit } = cli('run', 'say from the terminal');
  await expect.poll(status).toMatchObject({ queued: [{}] });
  expect(JSON.parse((await cli('status', '--json').exit).stdout)).toMatchObject({
    botRunning: true,
    slots: { busy: 1 },
    queued: [{ harness: 'ant' }],
  });
  open('go');
  expect((await exit).code).toBe(0);
  expect(runs()).toHaveLength(2);
});

test('two runs with no bot share one set of caps, and Ctrl-C cancels only its own', async () => {
  const { cli, runs, open } = await prepareBot({ config: { limits: { concurrent: 1 } } });
  const first = cli('run', 'wait never');
  await expect.poll(runs).toHaveLength(1);
  const second = cli('run', 'wait go');
  await expect.poll(async () => (await cli('status').exit).stdout).toContain('1 queued');
  const stopped = first.stop('SIGINT');
  await expect.poll(runs).toHaveLength(2);
  expect(runs().map(({ pid }) => isAlive(pid))).toEqual([false, true]);
  open('go');
  expect(await stopped).toMatchObject({ code: 1, stdout: expect.stringContaining('cancelled') });
  expect((await second.exit).code).toBe(0);
});

test("with the bot stopped, run leaves the bot's queue and threads alone", async () => {
  const { cli, ask, runs, status, stop, start, open } = await startHost({ config: { limits: { concurrent: 1 } } });
  const board = await ask('say started ; wait go', /\nstarted/);
  const queued = cli('run', 'say queued');
  await expect.poll(status).toMatchObject({ queued: [{ harness: 'ant' }] });
  await stop();
  expect(await queued.exit).toMatchObject({ code: 1, stderr: oneLine('The bot stopped') });

  expect((await cli('run', 'history').exit).stdout).toContain('… ant');
  expect(await cli('run', `retry ${idsOn(board)[0]}`).exit).toMatchObject({
    code: 1,
    stderr: oneLine('Start the bot'),
  });
  open('go');
  await start();
  await expect.poll(() => runs().at(-1)?.task).toBe('say queued');
});

test('gc reports and reclaims what has expired, through a running bot, and leaves what is pending', async () => {
  const { cli, ask, repo } = await startHost({ config: { limits: { keepDiscarded: 0 } } });
  const [pending, discarded] = [await ask('write a.txt a', '✓ ant'), await ask('write b.txt b', '✓ ant')];
  await ask('discard', 'Discarded', { thread: discarded.thread });
  await ask('restore', 'has expired', { thread: discarded.thread });
  const artifacts = () => repo.git('for-each-ref', '--format=%(refname:lstrip=4)', 'refs/threadlane/*/artifact/*');
  expect((await cli('gc', '--dry-run').exit).stdout).toMatch(
    new RegExp(`^Would remove[\\s\\S]*artifact/${idsOn(discarded)}`),
  );
  expect(await artifacts()).toContain(idsOn(discarded)[0]);
  expect(await cli('gc').exit).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Removed/) });
  expect(await artifacts()).toBe(idsOn(pending)[0]);
  await ask('integrate', 'Integrated', { thread: pending.thread });
});

test('the demo works with no account, and its agents say that they are scripted', async () => {
  const env = sealedEnvironment();
  const page = webClient(await launch(['demo', '--port', '0'], env).printed(/http:\S+/));
  const { welcome } = await page.snapshot();
  expect(welcome.note).toContain('scripted');
  const thread = await page.send(welcome.examples[1]?.text ?? '');
  const board = async () => (await page.messages(thread))[1]?.text;
  await expect.poll(board).toContain('2✓ 1✗');
  expect((await board())?.match(/verify passed/g)).toHaveLength(2);
  await page.click(thread, 'Integrate', 1);
  await expect.poll(board).toContain('Integrated into shop');
  expect(readFileSync(join(env.HOME, '.local/share/threadlane/demo/shop/src/login.js'), 'utf8')).toContain(
    'createLimiter',
  );
  const real = await page.send('claude review --scope src');
  await expect.poll(async () => (await page.messages(real))[1]?.text).toContain('not installed');
});

test('at a terminal, run shows the row while the task is still going', async () => {
  const { env, file, control, open } = await prepareBot();
  const terminal = atTerminal(['run', '--config', file, 'say halfway ; wait go'], env, control);
  await expect.poll(terminal.screen).toMatch(/▶ ant[\s\S]*\n +halfway/);
  expect(terminal.screen()).not.toContain('✓ ant');
  open('go');
  expect(await terminal.exit).toBe(0);
  expect(terminal.screen()).toContain('✓ ant');
});
