import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';
import { tempDir } from '../support/repo.ts';

/** It passes on the base, and leaves a file behind. */
const verify = 'echo x >> report.txt; [ ! -e f.txt ] || { cat f.txt; [ $(cat f.txt) != bad ]; }';
const workspace = { verify, fixAttempts: 2 };
const MENDS = 'unless Mend write f.txt bad ; when Mend write f.txt good ; say done';

test('a failed check goes back to the agent, in one row and with one notification', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ workspace, config: { notifyAfter: '0s' } });
  const board = await ask(MENDS, /verify passed[\s\S]*attempt 2 of 3/);
  await sees(board, '@UALICE ✓');
  expect(slack.replies(board.thread)).toHaveLength(2);
  expect(runs()[1].prompt).toContain(`$ ${verify}\nbad`);
  await ask('integrate', 'Integrated', { thread: board.thread });
  expect([await repo.git('status', '--short'), await repo.read('f.txt')]).toEqual(['?? f.txt', 'good\n']);
});

test('each candidate has its own attempts, which stop when one changes nothing', async () => {
  const { ask, runs } = await startHost({ workspace });
  const script = 'write f.txt bad ; for bee when Mend write f.txt good ; for cat write f.txt fine';
  const board = await ask(`ant,bee,cat ${script}`, /2✓ 1✗|1✗ 2✓/);
  expect(board.text).toMatch(/✗ ant[\s\S]*attempt 2 of 3 changed nothing[\s\S]*✓ bee[\s\S]*attempt 2 of 3[\s\S]*✓ cat/);
  expect(board.buttons.filter((label) => label === 'Fix')).toHaveLength(1);
  expect(
    runs()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['ant', 'ant', 'bee', 'bee', 'cat']);
});

test('no more attempts are made than the config allows', async () => {
  const { ask, runs } = await startHost({ workspace: { verify, fixAttempts: 1 } });
  await ask('write f.txt bad ; when Mend write g.txt more', /✗ ant[\s\S]*verify failed[\s\S]*attempt 2 of 2/);
  expect(runs()).toHaveLength(2);
});

test('a check that fails on the untouched base is not handed back, and the lane has the changes again', async () => {
  const { ask, runs, repo } = await startHost({ workspace: { verify: 'false', fixAttempts: 2 } });
  const { thread } = await ask('write f.txt mine ; remove app.txt', /✗ ant[\s\S]*fails without these changes too/);
  const [{ cwd }] = runs();
  expect([runs().length, await repo.git('-C', cwd, 'status', '--short')]).toEqual([
    1,
    expect.stringMatching(/D app.txt\n\?\? f.txt$/),
  ]);
  expect((await ask('plan it ; read f.txt', /✓ ant[\s\S]*mine/, { thread })).text).not.toContain('Unsaved');
});

test('attempts stay within the budget', async () => {
  const { ask, runs } = await startHost({ workspace, harnesses: { owl: {} } });
  await ask(`owl --budget 0.2 ${MENDS}`, /✗ owl[\s\S]*the budget is spent/);
  expect(runs()).toHaveLength(1);
});

test('after a kill a task goes on in its conversation from its files, and its follow-up after it', async () => {
  const bot = await startBot({ harnesses: { owl: {} }, config: { resumeAfterRestart: true } });
  const { slack, sees, runs, program } = bot;
  const sent = await slack.mention(
    'owl unless restart write half.txt half ; say a\\nb ; unless restart wait never ; read half.txt',
  );
  await sees(sent, /▶ owl[\s\S]*\na b/);
  await slack.mention('--queue write next.txt next', { thread: sent.thread });
  await sees(sent, 'it builds on');
  await program.stop('SIGKILL');
  await takeOver(bot);
  const board = await sees(sent, /2✓/);
  expect(board.text).toMatch(/interrupted[\s\S]*after a restart[\s\S]*2 files/);
  expect(runs().map(({ resumed }) => resumed)).toEqual([undefined, runs()[0].conversation, runs()[0].conversation]);
});

test('a check that a stop cut short runs again after the restart, with no second run of the agent', async () => {
  const gate = join(tempDir(), 'gate');
  const setup = { workspace: { verify: `test -e ${gate} || sleep 600` }, config: { resumeAfterRestart: true } };
  const { slack, sees, runs, stop, start } = await startHost(setup);
  const sent = await slack.mention('write f.txt new');
  await sees(sent, 'verifying');
  await stop();
  writeFileSync(gate, '');
  await start();
  await sees(sent, /verify passed[\s\S]*after a restart/);
  expect(runs()).toHaveLength(1);
});

test('a restart gives no agent to a `verify` that a person asked for', async () => {
  const hang = join(tempDir(), 'hang');
  const { slack, ask, sees, runs, stop, start } = await startHost({
    workspace: { verify: `test ! -e ${hang} || sleep 600; ${verify}`, fixAttempts: 1 },
    config: { resumeAfterRestart: true },
  });
  const { thread } = await ask('write f.txt bad', /✗ ant[\s\S]*changed nothing/);
  writeFileSync(hang, '');
  await slack.mention('verify', { thread });
  await sees({ thread }, /verifying[\s\S]*with no agent/);
  await stop();
  rmSync(hang);
  await start();
  await sees({ thread }, /✗ ant[^▶]*verify failed[^▶]*after a restart/);
  expect(runs()).toHaveLength(2);
});

test('a restart gives a task no more attempts than it had left', async () => {
  const { ask, sees, runs, open, stop, start } = await startHost({
    workspace: { verify, fixAttempts: 1 },
    config: { resumeAfterRestart: true },
  });
  const script = 'write f.txt bad ; when Mend say mending ; when Mend wait go';
  const board = await ask(script, /▶ ant[\s\S]*\nmending/);
  await stop();
  open('go');
  await start();
  await sees(board, /✗ ant[\s\S]*✗ ant[\s\S]*verify failed[\s\S]*after a restart/);
  expect(runs()).toHaveLength(3);
});

test('a slash command that a restart interrupted is not given as one again', async () => {
  const { ask, sees, runs, restart } = await startHost({
    harnesses: { owl: {} },
    config: { resumeAfterRestart: true },
  });
  const board = await ask('owl /ship Task:\nsay begun ; unless restart wait never', /▶ owl[\s\S]*\nbegun/);
  await restart();
  await sees(board, /✓ owl[\s\S]*after a restart/);
  expect(runs().map(({ prompt }) => prompt.startsWith('/ship'))).toEqual([true, false]);
});

test('a stop while the check runs on the base does not cost the attempts', async () => {
  const reached = join(tempDir(), 'reached');
  const hangsOnce = `test -e f.txt || test -e ${reached} || { : > ${reached}; sleep 600; }`;
  const { slack, sees, runs, restart } = await startHost({
    workspace: { verify: `${hangsOnce}; ${verify}`, fixAttempts: 1 },
    config: { resumeAfterRestart: true },
  });
  const sent = await slack.mention(MENDS);
  await expect.poll(() => existsSync(reached)).toBe(true);
  await restart();
  await sees(sent, /✓ ant[\s\S]*verify passed[\s\S]*after a restart/);
  expect(runs()).toHaveLength(2);
});
