import { chmod, readdir, readFile, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkpoint } from '../../src/lanes/worktree/checkpoint.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';
import {
  addSubmodule,
  artifactOf,
  commitAll,
  diverge,
  filesIn,
  lanesWith,
  remove,
  startTask,
  world,
  worldAround,
} from './setup.ts';

describe('checkpoint', () => {
  test('holds the checkout as it is on disk, and leaves it untouched', async () => {
    const { user, lanes, repo } = await world({ '.gitignore': '*.log\n', both: '1', gone: '1' });
    await user.write('both', 'stashed');
    await user.git('stash');
    await user.write('both', 'staged');
    for (const path of ['new/untracked', 'ignored.log', 'forced.log', 'intended']) await user.write(path, '');
    await user.git('add', '--force', 'both', 'forced.log');
    await user.git('add', '--intent-to-add', 'intended');
    await user.write('both', 'on disk');
    await remove(user, 'gone');
    const before = await user.state();
    const index = await readFile(join(repo.gitDir, 'index'));

    const { commit, head, warnings } = await lanes.checkpoint(repo, 'one');

    expect(await filesIn(user, commit)).toEqual(['.gitignore', 'both', 'forced.log', 'intended', 'new/untracked']);
    expect(await user.git('show', `${commit}:both`)).toBe('on disk');
    expect(await user.git('rev-parse', 'refs/threadlane/test/checkpoint/one', `${commit}^`, 'HEAD')).toBe(
      [commit, head, head].join('\n'),
    );
    expect(warnings).toEqual([]);
    expect(await user.state()).toEqual(before);
    expect(await readFile(join(repo.gitDir, 'index'))).toEqual(index);
  });

  test('works with no commits, even with no files', async () => {
    const { user, lanes, repo } = await world();
    expect(await filesIn(user, (await lanes.checkpoint(repo, 'empty')).commit)).toEqual([]);
    await user.write('first', '');
    const { commit, head } = await lanes.checkpoint(repo, 'any id: ../é.lock');
    expect(head).toBeUndefined();
    expect(await filesIn(user, commit)).toEqual(['first']);
  });

  test('sees an edit that kept the size and the time of the file', async () => {
    const { user, lanes, repo } = await world({ a: 'one' });
    const backdate = (path: string): Promise<void> => utimes(join(user.path, path), 1e9, 1e9);
    await user.git('config', 'core.trustctime', 'false');
    await backdate('a');
    await user.git('add', 'a');
    await user.write('a', 'two');
    await Promise.all([backdate('a'), backdate('.git/index')]);
    expect(await user.git('show', `${(await lanes.checkpoint(repo, 'one')).commit}:a`)).toBe('two');
  });

  test('takes an assume-unchanged edit but not a skip-worktree one', async () => {
    const { user, lanes, repo } = await world({ assumed: 'old', skipped: 'old' });
    await user.git('update-index', '--assume-unchanged', 'assumed');
    await user.git('update-index', '--skip-worktree', 'skipped');
    await user.write('assumed', 'edited');
    await user.write('skipped', 'edited');
    const { commit } = await lanes.checkpoint(repo, 'one');
    expect(await user.git('show', `${commit}:assumed`)).toBe('edited');
    expect(await user.git('show', `${commit}:skipped`)).toBe('old');
  });

  test('warns of a merge in progress', async () => {
    const { user, lanes, repo } = await world({ a: '' });
    await diverge(user, 'a');
    await expect(user.git('merge', 'other')).rejects.toThrow('CONFLICT');
    expect((await lanes.checkpoint(repo, 'one')).warnings).toEqual([{ code: 'mid_operation', paths: ['a'] }]);
  });

  test('warns of what it cannot hold: nested repositories and edits in submodules', async () => {
    const { user, lanes, repo } = await world({ a: '' });
    await addSubmodule(user, 'clean');
    await addSubmodule(user, 'dirty');
    await user.write('dirty/lib.txt', 'edited');
    await user.git('init', 'nested');
    expect((await lanes.checkpoint(repo, 'one')).warnings).toEqual([
      { code: 'nested_repository', paths: ['nested'] },
      { code: 'submodule_changes', paths: ['dirty'] },
    ]);
  });

  test('leaves out its own root when that lies inside the checkout', async () => {
    const w = await world({ a: '' });
    const lanes = lanesWith({ ...w.options, root: join(w.user.path, 'data') });
    await startTask({ ...w, lanes });
    const { commit, warnings } = await lanes.checkpoint(w.repo, 'two');
    expect([await filesIn(w.user, commit), warnings]).toEqual([['a'], []]);
  });

  test('rejects with the reason of an aborted signal', async () => {
    const { lanes, repo } = await world({ a: '' });
    const context = lanes.context(repo, AbortSignal.abort(new Error('cancelled')));
    await expect(checkpoint(context, 'one')).rejects.toThrow('cancelled');
  });
});

test('a whole task runs no hook and is not stopped by strict settings, a held index lock or gc', async () => {
  const w = await world({ a: 'one\n' });
  const { user, lanes, repo } = w;
  const hooks = repoAt(tempDir());
  await user.git('update-index', '--split-index');
  for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction']) {
    await hooks.write(hook, `#!/bin/sh\necho ${hook} >> '${hooks.path}/ran'\n`);
    await chmod(join(hooks.path, hook), 0o755);
  }
  const settings = { 'core.hooksPath': hooks.path, 'core.splitIndex': 'true', 'splitIndex.maxPercentChange': '0' };
  for (const setting of Object.entries(settings)) await user.git('config', ...setting);
  for (const key of ['commit.gpgSign', 'user.useConfigOnly', 'core.autocrlf', 'core.safecrlf']) {
    await user.git('config', key, 'true');
  }
  await user.write('mixed', 'one\r\ntwo\n');
  await user.write('.git/index.lock', 'held');
  const sharedIndexes = async (): Promise<string[]> => (await readdir(repo.gitDir)).filter((n) => /^shared/.test(n));
  const sharedBefore = await sharedIndexes();

  const request = await artifactOf(w, (lane) => lane.write('a', 'two\n'));
  await user.git('-c', 'core.hooksPath=none', 'gc', '--prune=now');
  expect(await lanes.integrate(repo, request)).toEqual({ outcome: 'applied', files: ['a'] });
  await user.git('-c', 'core.hooksPath=none', 'gc', '--prune=now');
  expect(await lanes.undo(repo, 'undo', request.id)).toMatchObject({ outcome: 'applied' });

  expect(await hooks.read('ran').catch(() => 'none')).toBe('none');
  expect(await user.read('.git/index.lock')).toBe('held');
  expect(await sharedIndexes()).toEqual(sharedBefore);
});

describe('pin', () => {
  test('fetches a remote-tracking ref, also one never seen before, and not a local one', async () => {
    const origin = await makeRepo({ a: 'one' });
    const clone = repoAt(tempDir());
    await clone.git('clone', origin.path, '.');
    const { lanes, repo } = await worldAround(clone);
    const old = await origin.git('rev-parse', 'HEAD');
    await origin.write('a', 'two');
    await commitAll(origin);
    await origin.git('branch', 'release/2');
    const commit = await origin.git('rev-parse', 'HEAD');

    const refs = ['origin', 'origin/main', 'origin/main', 'origin/release/2', 'refs/remotes/origin/main'];
    const pinned = await Promise.all(refs.map((ref, index) => lanes.checkpointRef(repo, `p${index}`, ref)));

    expect(pinned).toEqual(refs.map(() => ({ commit, head: commit, warnings: [] })));
    expect(await clone.git('rev-parse', 'refs/threadlane/test/checkpoint/p0')).toBe(commit);
    expect((await lanes.checkpointRef(repo, 'local', 'main')).commit).toBe(old);
    await expect(lanes.checkpointRef(repo, 'bad', 'origin/none')).rejects.toThrow(
      /^Cannot fetch none from origin: [^\n]+$/,
    );
    await expect(lanes.checkpointRef(repo, 'bad', '--all')).rejects.toThrow('--all is not a branch, tag or commit');
  });
});
