import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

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
  expect(board.text).toMatch(/\n✓ ant · \w{5} · \d:\d\d\n+staged\n+Done\.\n1 file \+1 −1\napp\.txt\ngeneral · shop$/);
  expect(board.fallback).toMatch(/^✓ read staged\.txt ; wait go .*… · 1 file \+1 −1$/);
  expect(board.buttons).toEqual(['Integrate', 'Diff', 'Discard']);
  expect(runs()[0]?.prompt).toMatch(
    /never edit the checkout.*Do not push, switch branches, stash or change git config/,
  );
  expect(runs()[0]?.cwd.startsWith(config.dataDir)).toBe(true);
  expect(await repo.state()).toEqual(before);

  await slack.click(board, 'Diff');
  await sees(board, '-five\n+FIVE');

  await repo.write('later.txt', 'written while the task was pending\n');
  await slack.click(board, 'Integrate');
  expect((await sees(sent, 'Integrated into shop by @UALICE')).buttons).toEqual(['Undo', 'Diff']);
  expect(await repo.read('app.txt')).toBe('ONE\ntwo\nthree\nfour\nFIVE\n');
  expect(await repo.read('later.txt')).toContain('pending');
  expect({ ...(await repo.state()), files: {} }).toEqual({ ...before, files: {} });

  await slack.click(board, 'Undo');
  await sees(sent, 'Undone by @UALICE');
  expect(await repo.read('app.txt')).toBe('ONE\ntwo\nthree\nfour\nfive\n');
  // The board, and the diff.
  expect(slack.replies(sent.thread)).toHaveLength(2);
});

test('a direct message needs no mention, a failure keeps its reason, and silence is said', async () => {
  const { slack, sees } = await startHost();
  const [failing, silent] = await Promise.all([slack.dm('fail the disk is on fire'), slack.dm('do nothing')]);
  expect(await sees(failing, '✗ ant')).toMatchObject({
    text: expect.stringContaining('the disk is on fire'),
    buttons: ['Retry', 'Continue with …'],
  });
  expect(await sees(silent, '✓ ant')).toMatchObject({
    text: expect.stringMatching(/no changes\nIt finished without a word/),
    buttons: [],
  });
});

test('a long answer arrives whole, once, and no text pings or disguises a link', async () => {
  const { slack, sees, ask, repo } = await startHost();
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
