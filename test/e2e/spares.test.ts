import { existsSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../src/process/paths.ts';
import { isAlive } from '../process/rig.ts';
import { prepareBot } from '../support/bot.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

/**
 * A workspace whose set-up installs its lockfile as `deps`, and logs each run. One at a low priority is a spare's: it
 * waits while the flag `hold` is set, and fails while `fail` is.
 */
async function arrange(...flags: string[]) {
  const folder = tempDir();
  for (const flag of flags) writeFileSync(join(folder, flag), '');
  const repo = await makeRepo({ '.gitignore': 'deps\n.env\n', 'yarn.lock': 'old\n' });
  await repo.write('.env', 'KEY=1\n');
  const setup = [
    `if test "$(nice)" -gt ${getPriority()}; then kind=spare; else kind=task; fi`,
    'echo half > made.txt',
    `echo "$kind $$ $PWD" >> ${folder}/log`,
    `while test $kind = spare -a -e ${folder}/hold; do sleep 0.05; done`,
    `if test $kind = spare -a -e ${folder}/fail; then echo no luck; exit 1; fi`,
    'cat yarn.lock .env > deps',
  ].join('\n');
  const bot = await prepareBot({
    repo,
    workspace: { setup, copy: ['.env'] },
    config: { limits: { keepDiscarded: 0 } },
  });
  const setups = (kind: 'task' | 'spare') =>
    [...textOf(join(folder, 'log')).matchAll(new RegExp(`^${kind} (\\d+) (.+)\n`, 'gm'))].map(([, pid, lane]) => ({
      pid: Number(pid),
      lane,
    }));
  async function spareBegun(number: number) {
    await expect.poll(() => setups('spare').length).toBeGreaterThanOrEqual(number);
    return setups('spare')[number - 1] as ReturnType<typeof setups>[number];
  }
  return {
    ...bot,
    program: await bot.start(),
    setups,
    spareBegun,
    clear: (flag: string) => rmSync(join(folder, flag)),
  };
}

// No process can have a lower priority than 19, so under that one a spare's set-up cannot be told from a task's.
const spareTest = test.skipIf(getPriority() >= 19);

spareTest('a new thread waits for the set-up that its spare has begun, and runs none itself', async () => {
  const { ask, slack, sees, repo, runs, setups, spareBegun, clear } = await arrange('hold');
  await ask('say hello', '✓ ant');
  const { lane } = await spareBegun(1);
  await repo.write('later.txt', 'written since\n');
  const sent = await slack.mention('read deps ; read later.txt ; write mine.txt x');
  await sees(sent, 'running set-up');
  clear('hold');
  const { text } = await sees(sent, '✓ ant');
  expect(text).toMatch(/\nold\nKEY=1\n+written since\n1 file \+1 −0/);
  expect([runs()[1]?.cwd, setups('task').length]).toEqual([lane, 1]);
  expect(await repo.git('for-each-ref')).not.toContain('/rescued/');
});

spareTest('after a fan-out there is a spare for each row, also once the bot has restarted', async () => {
  const { ask, program, start, runs, setups, spareBegun } = await arrange();
  await ask('ant,bee say hello', '2✓');
  await spareBegun(1);
  await program.stop();
  await start();
  await ask('say hello', '✓ ant');
  const used = runs().map(({ cwd }) => cwd);
  const free = () => new Set(setups('spare').flatMap(({ lane = '' }) => (used.includes(lane) ? [] : lane)));
  await expect.poll(() => free().size).toBe(2);
  const before = setups('task').length;
  await ask('ant,bee read deps', /(✓[\s\S]*\nold[\s\S]*){2}/);
  expect(setups('task')).toHaveLength(before);
});

spareTest("a spare follows the checkout's lockfile once a task has, and never an agent's", async () => {
  const { ask, repo, runs, setups, spareBegun } = await arrange();
  const { thread } = await ask('write yarn.lock agents', '✓ ant');
  await spareBegun(1);
  await ask('read deps', /✓ ant[\s\S]*\nagents/, { thread });
  await repo.write('yarn.lock', 'new\n');
  await ask('--fresh read deps', /✓ ant[\s\S]*\nnew/, { thread });
  const { lane } = await spareBegun(2);
  await ask('read deps', /✓ ant[\s\S]*\nnew/);
  expect([lane, runs().at(-1)?.cwd, setups('task').length]).toEqual([setups('spare')[0]?.lane, lane, 3]);
});

spareTest('a set-up that fails in a spare is logged, and costs the next thread only its own', async () => {
  const { ask, program, repo, setups } = await arrange('fail');
  await ask('say hello', '✓ ant');
  await program.printed(/a spare's set-up failed: no luck/);
  await ask('read deps', /✓ ant[\s\S]*\nold/);
  expect(setups('task')).toHaveLength(2);
  expect(await repo.git('for-each-ref')).not.toContain('/rescued/');
});

spareTest.each(['SIGKILL', 'SIGTERM'] as const)(
  "a spare's set-up does not outlive %s and a restart",
  async (signal) => {
    const { ask, program, start, repo, runs, setups, spareBegun } = await arrange('hold');
    await ask('say hello', '✓ ant');
    const { pid, lane } = await spareBegun(1);
    await program.stop(signal);
    expect(isAlive(pid)).toBe(signal === 'SIGKILL');
    await start();
    expect(isAlive(pid)).toBe(false);
    await ask('read deps', /✓ ant[\s\S]*\nold/);
    expect([runs()[1]?.cwd, setups('task').length]).toEqual([lane, 2]);
    expect(await repo.git('for-each-ref')).not.toContain('/rescued/');
  },
);

spareTest('cancelling the task that waits for a spare ends its set-up, and gc leaves one alone', async () => {
  const { ask, slack, sees, cli, spareBegun } = await arrange('hold');
  await ask('say hello', '✓ ant');
  const { pid } = await spareBegun(1);
  expect([(await cli('gc').exit).code, isAlive(pid)]).toEqual([0, true]);
  const sent = await slack.mention('say again');
  await sees(sent, 'running set-up');
  await slack.say('cancel', { thread: sent.thread });
  await sees(sent, /✗ ant.*\ncancelled/);
  expect(isAlive(pid)).toBe(false);
  await ask('read deps', /✓ ant[\s\S]*\nold/, { thread: sent.thread });
});

test("a set-up that links one of the user's tools to its lane is not run in a spare", async () => {
  const LINK = `fs.symlinkSync(path.resolve('app.txt'), 'link'); fs.renameSync('link', process.env.HOME + '/bin/shop')`;
  const bot = await prepareBot({ workspace: { setup: 'node -e "$LINK"', env: { LINK } } });
  await bot.start();
  await bot.ask('ant,bee say hello', '2✓');
  const lanes = async () => (await bot.repo.git('for-each-ref')).split('/lane/').length - 1;
  // The second spare is begun only when the first is finished.
  await expect.poll(lanes).toBe(4);
  const inTasksLanes = bot.runs().map(({ cwd }) => `${cwd}/app.txt`);
  expect(inTasksLanes).toContain(readlinkSync(join(bot.env.HOME, 'bin/shop')));
});

spareTest('a thread that needs another set-up stops the one in its spare', async () => {
  const { ask, repo, spareBegun } = await arrange('hold');
  await ask('say hello', '✓ ant');
  const { pid } = await spareBegun(1);
  await repo.write('yarn.lock', 'new\n');
  await ask('read deps', /✓ ant[\s\S]*\nnew/);
  expect(isAlive(pid)).toBe(false);
});

test.each([
  ['echo PORT=7 >> .env', '. ./.env; test "$PORT" = 7'],
  ['mkdir -p tmp/pids; echo > tmp/log', 'test -d tmp/pids'],
  ['git init -q vendor; echo patched > vendor/a', 'test -e vendor/a'],
])('what a spare would not keep is set up for the task itself: %s', async (setup, verify) => {
  const { repo, start, ask } = await prepareBot({ workspace: { setup, verify, copy: ['.env'] } });
  await repo.write('.env', 'KEY=1\n');
  const program = await start();
  await ask('say hello', '✓ ant');
  await program.printed(/spares do not run it/);
  await ask('write app.txt two', 'verify passed');
});

test("a set-up that writes its lane into the repository's config is not run in a spare", async () => {
  const { repo, start, ask, runs } = await prepareBot({ workspace: { setup: 'git config tool.path "$PWD"' } });
  await start();
  await ask('say hello', '✓ ant');
  const worktrees = join(repo.path, '.git/worktrees');
  // A spare gets its saved index once it is finished.
  const indexed = () => readdirSync(worktrees).filter((name) => existsSync(join(worktrees, name, 'threadlane-index')));
  await expect.poll(indexed).toHaveLength(2);
  expect(await repo.git('config', 'tool.path')).toBe(runs()[0]?.cwd);
});
