import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

/** How often set-up has logged this folder. It runs in spares too. */
function timesIn(log: string, folder: string | undefined): number {
  return readFileSync(log, 'utf8')
    .split('\n')
    .filter((line) => line === folder).length;
}

test('a workspace in a subdirectory gets its .env and its set-up, and delivers only the change', async () => {
  const repo = await makeRepo({ '.gitignore': '.env\ndeps\n', 'api/package.json': '{}', 'api/app.txt': 'one\n' });
  await repo.write('api/.env', 'KEY=dummy');
  const marks = tempDir();
  const wait = `while test -d ${marks} && ! test -e ${marks}/go; do sleep 0.05; done`;
  const setup = `pwd >> ${marks}/log; ${wait}; cat .env > deps; echo made > generated.txt`;
  const workspace = { path: join(repo.path, 'api'), copy: ['.env', 'absent'], setup };
  const { slack, sees, ask, runs } = await startHost({ repo, workspace });
  const timesSetUp = (): number => timesIn(join(marks, 'log'), runs()[0]?.cwd);

  const { thread } = await ask('read deps ; write app.txt two', 'running set-up');
  writeFileSync(join(marks, 'go'), '');
  const board = await sees({ thread }, '✓ ant');
  expect(board.text).toMatch(/1 file \+1 −1.*\napi\/app.txt/);
  expect(board.text).toMatch(/KEY=dummy/);
  expect(board.text).toMatch(/Not copied.*absent/);
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated');
  expect(await repo.git('status', '--porcelain')).toBe(' M api/app.txt');

  await ask('read generated.txt', /✓ ant[\s\S]*made\nno changes/, { thread });
  expect(timesSetUp()).toBe(1);
  await repo.write('api/package.json', '{"name":"api"}');
  await ask('say again', '✓ ant', { thread });
  expect([timesSetUp(), new Set(runs().map(({ cwd }) => cwd)).size]).toEqual([2, 1]);
});

test('a set-up that fails is told with the end of its output, starts no harness, and runs again', async () => {
  const noise =
    'for n in 1 2 3 4 5 6 7 8 9; do echo "$n: a long line that says nothing about what has gone wrong"; done';
  const setup = `echo half > junk.txt; test -e fixed && exit; ${noise}; echo "no such package" >&2; exit 1`;
  const { repo, slack, sees, ask, runs } = await startHost({ workspace: { setup } });
  const board = await ask('say hello', /✗ ant[\s\S]*set-up failed: .*no such package/);
  expect([board.buttons.includes('Integrate'), runs()]).toEqual([false, []]);
  await repo.write('fixed', '');
  await slack.click(board, 'Retry');
  expect((await sees(board, /✓ ant[\s\S]*no changes/)).text).not.toContain('Unsaved');
});

test('after a kill during set-up the lane is used again, and set-up runs from the start', async () => {
  const marks = tempDir();
  const setup = `test -e ${marks}/once || { touch ${marks}/once; sleep 60; }; echo whole > .env`;
  const bot = await startBot({ workspace: { setup } });
  const { program, slack, sees } = bot;
  const sent = await slack.mention('read .env');
  await sees(sent, 'running set-up');
  await expect.poll(() => existsSync(join(marks, 'once'))).toBe(true);
  await program.stop('SIGKILL');
  await takeOver(bot);
  await slack.click(await sees(sent, 'interrupted'), 'Retry');
  await sees(sent, /✓ ant[\s\S]*whole/);
});

test('a result that changes the dependencies is set up before it is verified', async () => {
  const repo = await makeRepo({ '.gitignore': 'deps\n', 'package.json': 'old\n' });
  const log = join(tempDir(), 'log');
  const setup = `pwd >> ${log}; test "$(cat package.json)" != bad || { echo no such package; exit 1; }; cat package.json > deps`;
  const workspace = { setup, verify: 'test "$(cat deps)" = "$(cat package.json)"' };
  const { ask, runs } = await startHost({ repo, workspace });
  const { thread } = await ask('write app.txt one', 'verify passed');
  expect(timesIn(log, runs()[0]?.cwd)).toBe(1);
  await ask('write package.json new', /2 files.*verify passed/, { thread });
  expect(timesIn(log, runs()[0]?.cwd)).toBe(2);

  const board = await ask('write package.json bad', /✗ ant[\s\S]*verify failed/, { thread });
  expect(board.text).toMatch(/Not run: the dependencies changed, and .* did not pass.\nno such package/);
  expect(board.buttons).toContain('Integrate');
  await ask('discard', 'Discarded', { thread });
  await ask('read deps', /✓ ant[\s\S]*\nold/);
});

test('a second set-up starts without what the first wrote, and says which lockfile it rewrote', async () => {
  const repo = await makeRepo({ '.gitignore': '.env\n', 'package.json': 'old\n', 'yarn.lock': 'old\n', patched: '' });
  await repo.write('.env', 'KEY=dummy');
  const setup = 'mkdir empty gen && echo x > gen/a && echo once >> patched && cat package.json > yarn.lock';
  const verify =
    'test "$(cat patched)" = once && test -e .env && test -e app.txt && test "$(cat package.json)" = "$(cat yarn.lock)"';
  const { ask } = await startHost({ repo, workspace: { setup, verify, copy: ['.env'] } });
  const { thread } = await ask('write app.txt one', 'verify passed');
  const unignored = await ask('write .gitignore nothing', /2 files.*verify passed/, { thread });
  expect(unignored.text).not.toContain('rewrote');

  const board = await ask('write package.json new', /3 files.*verify passed/, { thread });
  expect(board.text).toMatch(/Verify ran with .?yarn.lock.? as set-up rewrote it/);
  const next = await ask('read patched', /✓ ant[\s\S]*once/, { thread });
  expect(next.text).not.toContain('Unsaved files');
});

test('what a second set-up installed does not outlive a discarded result', async () => {
  const repo = await makeRepo({ '.gitignore': 'deps\n', 'yarn.lock': 'old\n' });
  const setup = 'cat yarn.lock > deps; git checkout -q -- yarn.lock';
  const { ask } = await startHost({ repo, workspace: { setup, verify: 'true' } });
  const { thread } = await ask('write yarn.lock new', 'verify passed');
  await ask('discard', 'Discarded', { thread });
  expect((await ask('read deps', /✓ ant[\s\S]*\n(old|new)/, { thread })).text).toMatch(/\nold/);
});

test('a second set-up that takes too long says so, and the result stays', async () => {
  const repo = await makeRepo({ 'package.json': 'old\n' });
  const workspace = { setup: 'test "$(cat package.json)" = old || sleep 600', verify: 'true' };
  const { ask } = await startHost({ repo, workspace, config: { limits: { setupTimeout: '8s' } } });
  const board = await ask('write package.json new', /✗ ant[\s\S]*verify timed out/);
  expect(board.text).toMatch(/Not run: the dependencies changed, and .* took longer than 8/);
  expect(board.buttons).toContain('Integrate');
});
