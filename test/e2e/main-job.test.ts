import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { idsOn, startBot } from '../support/bot.ts';

test('a mention gets one board, edited until Integrate puts the change beside uncommitted work', async () => {
  const { slack, repo, sees, open, runs, config } = await startBot();
  await repo.write('staged.txt', 'staged\n');
  await repo.git('add', 'staged.txt');
  await repo.write('app.txt', 'ONE\ntwo\nthree\nfour\nfive\n');
  const before = await repo.state();

  const sent = await slack.mention(
    'read staged.txt ; wait go ; write app.txt ONE\\ntwo\\nthree\\nfour\\nFIVE ; say Done.',
  );
  expect((await sees(sent, /▶ ant.*\nstaged/)).buttons).toEqual(['Cancel']);
  open('go');
  const board = await sees(sent, '✓ ant');
  expect(board.text).toMatch(/^general · shop · 1✓ · \d:\d\d\n/);
  expect(board.text).toContain('1 file +1 −1 · cost unknown\napp.txt +1 −1');
  expect(board.text).toContain('Done.');
  expect(board.buttons).toEqual(['Integrate', 'Diff', 'Discard']);
  expect(runs()[0]?.prompt).toMatch(
    /never edit the checkout.*Do not push, switch branches, stash or change git config/,
  );
  expect(runs()[0]?.cwd.startsWith(config.dataDir)).toBe(true);
  expect(await repo.state()).toEqual(before);

  await slack.click(board, 'Diff');
  await expect.poll(() => slack.files[0]?.content).toContain('-five\n+FIVE');

  await repo.write('later.txt', 'written while the task was pending\n');
  await slack.click(board, 'Integrate');
  expect((await sees(sent, 'Integrated into shop by @UALICE')).buttons).toEqual(['Undo', 'Diff']);
  expect(await repo.read('app.txt')).toBe('ONE\ntwo\nthree\nfour\nFIVE\n');
  expect(await repo.read('later.txt')).toContain('pending');
  expect({ ...(await repo.state()), files: {} }).toEqual({ ...before, files: {} });

  await slack.click(board, 'Undo');
  await sees(sent, 'Undone by @UALICE');
  expect(await repo.read('app.txt')).toBe('ONE\ntwo\nthree\nfour\nfive\n');
  expect(slack.replies(sent.thread)).toHaveLength(1);
});

test('a conflict changes nothing and names the file', async () => {
  const { slack, repo, sees, ask } = await startBot();
  const board = await ask('write app.txt theirs ; write new.txt new', '✓ ant');
  await repo.write('app.txt', 'mine\n');
  const before = await repo.state();
  await slack.click(board, 'Integrate');
  await sees(board, /^\w{5}: Integrate by @UALICE changed nothing: it conflicts with changes in shop, in app.txt/);
  expect((await sees(board, /✓ ant[\s\S]*conflicts/)).buttons).toContain('Integrate');
  expect(await repo.state()).toEqual(before);
});

test('Discard leaves the checkout alone, and a stale or second click is told so', async () => {
  const { slack, repo, sees, ask } = await startBot();
  const board = await ask('write new.txt new', '✓ ant');
  await slack.click(board, 'Discard');
  await sees(board, 'Discarded by @UALICE');
  await slack.press(board, `integrate ${idsOn(board)[0]}`);
  await sees(board, 'was already discarded');
  expect(existsSync(join(repo.path, 'new.txt'))).toBe(false);

  await slack.click(board, 'Restore');
  await sees(board, 'Restored by');
  await Promise.all([1, 2].map(() => slack.press(board, `integrate ${idsOn(board)[0]}`)));
  await sees(board, /is integrating \w+ already|already integrated/);
  await sees(board, 'Integrated into');
  expect(await repo.read('new.txt')).toBe('new\n');
});

test('a plain "cancel" ends every process, and keeps the partial work', async () => {
  const { slack, sees, runs, children } = await startBot();
  const sent = await slack.mention('write half.txt half ; stubborn ; say waiting ; wait never');
  await sees(sent, /▶ ant.*\nwaiting/);
  await slack.say('should we cancel this?', { thread: sent.thread });
  const pids = [runs()[0]?.pid ?? 0, ...children()];
  expect(pids.map(isAlive)).toEqual([true, true]);

  await slack.say('Cancel.', { thread: sent.thread });
  const board = await sees(sent, '✗ ant');
  expect(pids.map(isAlive)).toEqual([false, false]);
  expect(board.text).toContain('cancelled by @UALICE\npartial: 1 file +1 −0');
  expect(board.buttons).toEqual(['Retry', 'Integrate', 'Diff', 'Discard']);

  await slack.say('stop', { thread: sent.thread });
  await slack.mention('status', { thread: sent.thread });
  await sees(sent, 'slots busy');
  expect(slack.replies(sent.thread).map(({ text }) => text.split(' ')[0])).toEqual(['general', 'Stopping', '0']);
});

test('a direct message needs no mention, a failure keeps its reason, and silence is said', async () => {
  const { slack, sees } = await startBot();
  const [failing, silent] = await Promise.all([slack.dm('fail the disk is on fire'), slack.dm('do nothing')]);
  expect(await sees(failing, '✗ ant')).toMatchObject({
    text: expect.stringContaining('the disk is on fire'),
    buttons: ['Retry'],
  });
  expect(await sees(silent, '✓ ant')).toMatchObject({
    text: expect.stringMatching(/no changes.*\nIt finished without a word/),
    buttons: [],
  });
});

test('a long answer arrives whole, once, and no text pings or disguises a link', async () => {
  const { slack, sees, ask, repo } = await startBot();
  await repo.write('bait.txt', '<!channel> <@UBOB> @here <https://evil.example|bank> [bank](https://evil.example)');
  const board = await ask('read bait.txt ; flood 600 ; write new.txt <!here>', '✓ ant');
  expect(board.text).toContain('Shortened');
  expect(board.text).toContain('evil.example');
  await expect.poll(() => slack.files[0]?.content).toMatch(/^<!channel>[\s\S]*line 600 of a very long answer$/);
  expect(board.pings).toEqual([]);
  await slack.click(board, 'Discard');
  await sees(board, 'Discarded');
  await ask('status', 'slots busy', { thread: board.thread });
  expect(slack.files).toHaveLength(1);
});

test('in a direct message, a "cancel" on its own means the thread that is live', async () => {
  const { slack, sees } = await startBot();
  const sent = await slack.dm('wait never');
  await slack.dm('cancel');
  await sees(sent, 'cancelled by');
});

test('a "stop" that had nothing to stop does nothing when it is delivered again', async () => {
  const { slack, ask, sees, open } = await startBot();
  const stop = await slack.say('stop');
  await ask('wait go', '▶ ant', { thread: stop.thread });
  await stop.redeliver();
  open('go');
  await sees(stop, '✓ ant');
});
