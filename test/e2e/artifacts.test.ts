import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

test('a conflict changes nothing and names the file', async () => {
  const { slack, repo, sees, ask } = await startHost();
  const board = await ask('write app.txt theirs ; write new.txt new', '✓ ant');
  await repo.write('app.txt', 'mine\n');
  const before = await repo.state();
  await slack.click(board, 'Integrate');
  await sees(board, /^\w{5}: Integrate by @UALICE changed nothing: it conflicts with changes in shop, in app.txt/);
  expect((await sees(board, /✓ ant[\s\S]*conflicts/)).buttons).toContain('Integrate');
  expect(await repo.state()).toEqual(before);
});

test('Discard leaves the checkout alone, and a stale or second click is told so', async () => {
  const { slack, repo, sees, ask } = await startHost();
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

test('Resolve hands the conflict to the harness on a new checkpoint, and its result takes the place of the first', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ workspace: { verify: 'true' } });
  await repo.write('app.txt', 'start\n');
  const board = await ask(
    'read app.txt ; unless markers write app.txt theirs ; when markers write app.txt both',
    'verify passed',
  );
  expect(board.text).not.toContain('older base');
  await repo.write('app.txt', 'mine\n');
  await repo.write('later.txt', 'later\n');
  await slack.click(board, 'Integrate');
  const conflicted = await sees(board, /verify ran on the older base[\s\S]*conflicts with/);
  expect(conflicted.buttons[0]).toBe('Resolve');

  await Promise.all([1, 2].map(() => slack.click(conflicted, 'Resolve')));
  const resolved = await sees(board, /✓ ant[\s\S]*resolves the conflict of/);
  expect(resolved.text).toMatch(/<{7} \w+\s+mine[\s\S]*theirs[\s\S]*1 file/);
  expect(await repo.git('for-each-ref')).not.toContain('/rescued/');
  expect(resolved.text).not.toContain('switched away');
  expect(runs()).toHaveLength(2);
  expect(runs()[1]?.prompt).toContain('These files conflict: app.txt.');
  await sees(board, `Superseded by ${idsOn(resolved)[0]}`);
  await ask('integrate', 'Integrated', { thread: board.thread });
  expect([await repo.read('app.txt'), await repo.read('later.txt')]).toEqual(['both\n', 'later\n']);
});

test('markers that are left are named, and so is a checkout that moved while the task ran', async () => {
  const { slack, repo, ask, sees, open } = await startHost({ workspace: { verify: 'true' } });
  const sent = await slack.mention('say begun ; wait go ; unless markers write app.txt theirs');
  await sees(sent, /\nbegun/);
  await repo.write('app.txt', 'mine\n');
  open('go');
  await sees(sent, 'verify ran on the older base');
  await ask('integrate', 'conflicts with', { thread: sent.thread });
  await ask('resolve', 'Conflict markers are left in app.txt', { thread: sent.thread });
});
