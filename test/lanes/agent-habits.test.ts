import { execFileSync } from 'node:child_process';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { recordBaseline } from '../../src/lanes/worktree/baseline.ts';
import { gitEnv } from '../support/repo.ts';
import { diverge, filesIn, startTask, type World, world } from './setup.ts';

const COMMIT_NEW = 'echo new > new; git add new; git commit -m New';

/** Runs a task in which a shell script plays the agent. */
async function runScript(w: World, script: string) {
  const { lane, start } = await startTask(w);
  await recordBaseline(w.lanes.context(w.repo), lane.path, 'task');
  await w.user.git('config', 'user.name', 'Agent');
  await w.user.git('config', 'user.email', 'agent@example.com');
  execFileSync('sh', ['-ec', script], { cwd: lane.path, env: gitEnv, stdio: 'pipe' });
  const { artifact, warnings } = await w.lanes.collect(w.repo, lane.path, { id: 'task', start, base: start });
  return { lane, warnings, paths: artifact?.files.map(({ path }) => path) };
}

test('a merge that the agent left unfinished is not blamed on the checkout', async () => {
  const w = await world({ a: 'a\n' });
  await diverge(w.user, 'a');
  expect((await runScript(w, '! git merge other')).warnings).toEqual([{ code: 'left_mid_operation', paths: ['a'] }]);
});

test.each([
  ['on a branch, before going back', `git switch -c feature; ${COMMIT_NEW}; git switch --detach HEAD~`],
  ['that a stopped rebase has not reached', `${COMMIT_NEW}; ! git rebase other`],
])('a commit %s is named and kept', async (_, script) => {
  const w = await world({ a: 'a\n' });
  await diverge(w.user, 'a');
  const left = (await runScript(w, script)).warnings.filter(({ code }) => code === 'left_commits');
  expect(left).toEqual([{ code: 'left_commits', paths: ['new'], keptAt: expect.stringContaining('/rescued/') }]);
  expect(await filesIn(w.user, String(left[0]?.keptAt))).toContain('new');
});

test.each([
  ['merged', `git switch -c feature; ${COMMIT_NEW}; git switch --detach HEAD~; git merge --squash feature`, ['new']],
  ['reset away', `${COMMIT_NEW}; git reset --hard HEAD~`, undefined],
])('a commit that the agent %s makes no noise', async (_, script, paths) => {
  expect(await runScript(await world({ a: 'a\n' }), script)).toMatchObject({ paths, warnings: [] });
});

test('changes that were stashed after a commit are named', async () => {
  const { warnings } = await runScript(await world({ a: 'a\n' }), `${COMMIT_NEW}; echo more >> a; git stash`);
  expect(warnings).toEqual([{ code: 'left_in_stash', paths: ['a'] }]);
});

test('only a link with an absolute path into the lane is named', async () => {
  const script = 'ln -s "$PWD/a" absolute; ln -s a relative; ln -s nowhere dangling';
  const { warnings } = await runScript(await world({ a: 'a\n' }), script);
  expect(warnings).toEqual([{ code: 'points_into_lane', paths: ['absolute'] }]);
});

test('a worktree that was added beside the lane is named', async () => {
  const { lane, warnings } = await runScript(await world({ a: 'a\n' }), 'git worktree add ../fix');
  expect(warnings).toEqual([{ code: 'worktree_beside', paths: [await realpath(join(dirname(lane.path), 'fix'))] }]);
});

test('the files of a lane whose HEAD has no commit are still kept', async () => {
  const { warnings } = await runScript(await world({ a: 'a\n' }), 'git checkout --orphan fresh; echo new > new');
  expect(warnings).toMatchObject([{ code: 'other_commit' }]);
});
