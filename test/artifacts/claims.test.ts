import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

/** A task that writes a.txt, and its follow-up that writes b.txt. The first is integrated while the second runs. */
async function withFollowUp() {
  const host = await startHost();
  const { slack, ask, sees, open } = host;
  const first = await ask('write a.txt a', '✓ ant');
  const here = { thread: first.thread };
  await ask('say begun ; wait go ; write b.txt b', /\nbegun/, here);
  await slack.click(first, 'Integrate');
  await sees(first, 'Integrated into');
  open('go');
  const second = await sees(first, /✓ ant.*\n+begun\n2 files/);
  return { ...host, here, first, a: idsOn(first)[0], b: idsOn(second)[0] };
}

test('an Undo of a change that is stashed says so, and can be pressed again', async () => {
  const { repo, ask, sees } = await startHost();
  const board = await ask('write app.txt new', '✓ ant');
  const here = { thread: board.thread };
  await ask('integrate', 'Integrated', here);
  await repo.git('stash');
  await ask('undo', 'changed nothing: the change is not in shop now', here);
  expect((await sees(board, /Integrated into[\s\S]*not in shop now/)).buttons).toContain('Undo');
  await repo.git('stash', 'pop');
  await ask('undo', /Took \w+ out of shop again: 1 file \+5 −1\. What you staged or committed stays in git\.$/, here);
  expect(await repo.git('status', '--short')).toBe('');
});

test('Integrate and Undo count only what they wrote, and an Integrate that writes nothing keeps its button', async () => {
  const { repo, ask, sees } = await startHost();
  const board = await ask('write app.txt new ; write b.txt b', '✓ ant');
  const here = { thread: board.thread };
  await ask('integrate', '2 files', here);
  await repo.git('stash');
  await ask(
    'undo',
    'again: 1 file +0 −1. What you staged or committed stays in git. There was nothing to take out of app.txt.',
    here,
  );
  await repo.git('stash', 'pop');
  await repo.write('b.txt', 'b\n');
  await ask('integrate', 'changed nothing: shop has all of it already', here);
  expect((await sees(board, /✓ ant[\s\S]*all of it already/)).buttons).toContain('Integrate');
  rmSync(join(repo.path, 'b.txt'));
  await ask('integrate', 'into shop: 1 file +1 −0.', here);
  expect((await sees(board, /✓ ant.*\n1 file[\s\S]*Integrated into/)).text).not.toMatch(/\napp\.txt/);
});

test('a file of the earlier task that was deleted by hand is named', async () => {
  const { repo, ask, sees, here, b } = await withFollowUp();
  rmSync(join(repo.path, 'a.txt'));
  await ask(`integrate ${b}`, /into shop: 1 file .* lacked the earlier changes to a\.txt/, here);
  await sees(here, /✓ ant.*\n+begun\n1 file[\s\S]*Integrated into[\s\S]*lacked the earlier changes to a\.txt/);
  expect([existsSync(join(repo.path, 'a.txt')), await repo.read('b.txt')]).toEqual([false, 'b\n']);
});

test('both rows agree with the checkout after the earlier task is undone', async () => {
  const { repo, ask, sees, here, a, b } = await withFollowUp();
  expect((await ask(`integrate ${b}`, /^Integrated/, here)).text).not.toContain('lacked');
  await ask(`undo ${a}`, 'Took', here);
  const row = await sees(here, `It builds on ${a}, which has been undone`);
  expect(row.text).toMatch(/\n1 file.*\nb\.txt/);
  expect(row.text).not.toContain('a.txt');
  expect(await repo.git('status', '--short')).toBe('?? b.txt');
  await ask(`integrate ${a}`, /^Integrated/, here);
  await expect.poll(async () => (await sees(here, `builds on ${a}`)).text).not.toContain('undone');
});

test('a restored rival says that the other candidate is in, and a conflict with it says to undo that', async () => {
  const { ask, sees } = await startHost();
  const script = 'for ant write a.txt ant ; for bee write b.txt bee ; for cat write a.txt cat';
  const board = await ask(`ant,bee,cat ${script}`, '3✓');
  const [[ant, bee, cat], here] = [idsOn(board), { thread: board.thread }];
  await ask(`integrate ${ant}`, /^Integrated/, here);
  await ask(`restore ${bee}`, `${ant}, from the same request, is in shop already`, here);
  await sees(board, /Restored by.*\n.*is in shop already/);
  await ask(`integrate ${bee}`, `${ant}, from the same request, is in shop too`, here);
  await sees(board, new RegExp(`${bee}, from the same request, is in shop too[^]*${ant}, from the same`));
  await ask(`restore ${cat}`, /^Restored/, here);
  await ask(`integrate ${cat}`, `it conflicts with ${ant}, in a.txt. Undo that first.`, here);
});

test('both branches are named if the checkout has moved to another, also for a follow-up', async () => {
  const { repo, ask, sees } = await startHost();
  await repo.git('switch', '--create', 'feature');
  const here = { thread: (await ask('write a.txt a', '✓ ant')).thread };
  await repo.git('switch', 'main');
  await ask('write b.txt b', /✓ ant.*\n2 files/, here);
  await ask('integrate', 'The checkout was on main, but the task began on feature.', here);
  await sees(here, /Integrated into.*\n.*was on main, but the task began on feature/);
  await repo.git('switch', 'feature');
  expect((await ask('undo', 'Took', here)).text).not.toContain('began on');
});

test('a follow-up that changes nothing shows the pending change for as long as that waits', async () => {
  const { ask, sees } = await startHost({ workspace: { verify: 'exit 1' } });
  const board = await ask('write a.txt a', /✗ ant[\s\S]*verify failed/);
  const here = { thread: board.thread };
  const waiting = `${idsOn(board)[0]} is still waiting to be integrated: 1 file +1 −0 · verify failed\na.txt`;
  await ask('say fine', waiting, here);
  await ask('history', /✗ ant \w+ · write a\.txt/, here);
  await ask('discard', /^Discarded/, here);
  await expect.poll(async () => (await sees(here, 'no changes')).text).not.toContain('still waiting');
});
