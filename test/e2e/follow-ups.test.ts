import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

test('a follow-up queues behind its task, builds on it, and supersedes it', async () => {
  const { slack, repo, sees, open } = await startHost();
  const { thread } = await slack.mention('wait go ; write a.txt first');
  await slack.mention('read a.txt ; write b.txt second', { thread });
  const [first, second] = idsOn(await sees({ thread }, 'it builds on'));
  open('go');
  const board = await sees({ thread }, /2✓[\s\S]*Superseded/);
  expect(board.text).toContain(`Superseded by ${second}`);
  expect(board.text).toMatch(new RegExp(`\\nfirst\\n2 files \\+2 −0[\\s\\S]*builds on ${first}`));
  await slack.click(board, 'Integrate');
  await sees({ thread }, 'Integrated into');
  expect([await repo.read('a.txt'), await repo.read('b.txt')]).toEqual(['first\n', 'second\n']);
});

test('follow-ups of a task that fails do not start, and offer Retry', async () => {
  const { slack, ask, sees, open, runs } = await startHost();
  const { thread } = await slack.mention('wait go ; fail no');
  await slack.mention('say after', { thread });
  await ask('new', 'Not while tasks are live', { thread });
  open('go');
  expect((await sees({ thread }, /2✗[\s\S]*which it builds on, did not succeed/)).buttons).toEqual([
    'Retry',
    'Continue with …',
    'Retry',
  ]);
  expect(runs()).toHaveLength(1);
  await ask('retry', 'Which one?', { thread });
  await ask('bee fail mine', '✗ bee', { thread, user: 'UBOB' });
  await ask('retry', /Which one\? retry \w+ \(ant\), retry \w+ \(ant\)$/, { thread });
});

test('work that the checkout has through a follow-up is neither merged nor built on again', async () => {
  const { repo, ask } = await startHost();
  const first = await ask('write f.txt v1 ; write junk.txt junk', '✓ ant');
  const bob = { thread: first.thread, user: 'UBOB' };
  await ask('write f.txt v2 ; remove junk.txt', '✓ ant', bob);
  await ask('integrate', 'Integrated', bob);
  await ask('read f.txt', /✓ ant[\s\S]*\nv2\n/, bob);
  await ask(`bee --on ${idsOn(first)[0]} write other.txt o`, '✓ bee', bob);
  await ask('integrate', 'Integrated', bob);
  expect([await repo.git('status', '--short'), await repo.read('f.txt')]).toEqual(['?? f.txt\n?? other.txt', 'v2\n']);
});

test('a follow-up that takes everything back leaves nothing to integrate', async () => {
  const { ask, sees } = await startHost();
  const { thread } = await ask('write f.txt v1', '✓ ant');
  expect((await ask('remove f.txt', /✓ ant.*\nno changes/, { thread })).buttons).toEqual([]);
  await sees({ thread }, 'Superseded by');
  await ask('read f.txt', /✓ ant[\s\S]*no f.txt\n/, { thread });
});
