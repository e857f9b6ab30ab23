import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prepareHost, startHost } from '../support/host.ts';
import { makeRepo } from '../support/repo.ts';

test('review is handed the uncommitted diff, skips verify, and nothing that it writes is offered', async () => {
  const { repo, ask, runs } = await startHost({ workspace: { verify: 'exit 1' } });
  await repo.write('app.txt', 'one\ntwo\nthree\nfour\nfive\nsix\n');
  const board = await ask('review ; write sneaky.txt x', '✓ ant');
  expect(runs()[0]?.prompt).toContain('+six');
  expect(board.text).not.toContain('verify');
  expect(board.text).toContain('Those changes are not offered');
  expect(board.buttons).toEqual(['Implement']);
});

test('--scope and --pr point the harness at paths, a branch or a pull request', async () => {
  const { repo, ask, runs, env } = await startHost();
  await repo.git('switch', '--create', 'topic');
  await repo.write('branch.txt', 'committed on the branch\n');
  await repo.git('add', '.');
  await repo.git('commit', '--message=Branch');
  await ask('review --scope src,test', '✓ ant');
  await ask('review --scope pr', '✓ ant');
  await ask('review --pr 12', 'needs the GitHub CLI');
  writeFileSync(join(env.PATH, 'gh'), '#!/bin/sh\necho "+asked for $*"', { mode: 0o755 });
  await ask('review --pr #12', '✓ ant');
  await ask('review --pr https://elsewhere.test/a/b/pull/3', 'elsewhere.test is neither github.com nor');
  await ask('review --pr https://github.com/a/b/pull/3', '✓ ant');
  expect(runs().map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining('Keep to these paths: src, test'),
    expect.stringContaining('+committed on the branch'),
    expect.stringContaining('+asked for pr diff --color=never 12'),
    expect.stringContaining('+asked for pr diff --color=never https://github.com/a/b/pull/3'),
  ]);
});

test('verify runs in the lane after collection, and changes neither the outcome nor the artifact', async () => {
  const { ask } = await startHost({
    workspace: { verify: 'cat new.txt; touch litter.txt; exit 1' },
    config: { limits: { verifyTimeout: '3s' } },
  });
  const board = await ask('write new.txt seen by verify', 'verify failed');
  expect(board.text).toMatch(/✗ ant[\s\S]*\n1 file \+1 −0\n.*\n⚠ verify failed[\s\S]*\nseen by verify\n/);
  const followUp = await ask('write more.txt more', 'verify failed', { thread: board.thread });
  expect(followUp.text).toContain('2 files');
  expect(followUp.text).not.toContain('Unsaved');
  await ask('—verify “sleep 600” say hi', /✗ ant.* · verify timed out/, { user: 'UROOT' });
});

test("modes beside the config apply, and a repository's own only if it is trusted", async () => {
  const mode = '---\npermission: readonly\ntask: Count the files.\n---\nFrom the repository.';
  const [known, foreign] = await Promise.all(
    ['tally', 'sneak'].map((name) => makeRepo({ [`.threadlane/modes/${name}.md`]: mode })),
  );
  const workspaces = { known: { path: known?.path, trusted: true }, foreign: { path: foreign?.path } };
  const { control, start, ask, runs } = await prepareHost({ config: { workspaces } });
  mkdirSync(join(control, 'modes/bee'), { recursive: true });
  writeFileSync(join(control, 'modes/bee/plan.md'), 'Plan like a bee.');
  await start();
  await ask('tally', /^Count the files.*\n✓ ant[\s\S]*tally · known/);
  await ask('--workspace foreign --mode sneak go', 'There is no mode sneak');
  await ask('ant,bee plan the move', '2✓');
  const planned = runs().filter(({ prompt }) => prompt.includes('Plan like a bee.'));
  expect(planned.map(({ name, task }) => [name, task])).toEqual([['bee', 'plan the move']]);
});

test('a check that cannot have its sandbox fails the task, whose changes are kept', async () => {
  const config = { sandbox: true, allowDangerous: true };
  const { ask, env } = await startHost({ workspace: { verify: 'true' }, config });
  for (const name of ['bwrap', 'socat', 'rg'])
    writeFileSync(join(env.PATH, name), '#!/bin/sh\nexit 1', { mode: 0o755 });
  const board = await ask('--danger write f.txt new', /✗ ant.*\nthe sandbox could not start/, { user: 'UROOT' });
  expect(board.text).toContain('partial: 1 file');
});
