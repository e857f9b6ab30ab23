import { existsSync } from 'node:fs';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onPath } from '../support/program.ts';
import { makeRepo, repoAt, type TestRepo, tempDir } from '../support/repo.ts';
import {
  addSubmodule,
  artifactOf,
  commitAll,
  diverge,
  lanesWith,
  optionsFor,
  remove,
  startTask,
  world,
  worldAround,
} from './setup.ts';

const gitDirOf = (lane: TestRepo): Promise<string> => lane.git('rev-parse', '--absolute-git-dir');

test('makes a lane with the uncommitted work, and points at the workspace inside it', async () => {
  const { user, lanes, repo, options } = await worldAround(await makeRepo({ 'app/a': 'one' }), 'app');
  await user.write('app/a', 'dirty');
  const { commit } = await lanes.checkpoint(repo, 'one');
  const lane = await lanes.prepare(repo, '../slack:C1/17.5 é', commit);
  expect(lane).toEqual({ top: lane.top, directory: join(lane.top, 'app'), fresh: true });
  expect(lane.top.startsWith(options.root)).toBe(true);
  expect(await repoAt(lane.directory).read('a')).toBe('dirty');
  expect(await repoAt(lane.top).git('status', '--porcelain')).toBe('');
});

test('makes eight at once, and no branches', async () => {
  const { user, lanes, repo } = await world({ a: 'one' });
  const made = await Promise.all([...'12345678'].map((key) => lanes.prepare(repo, key, 'HEAD')));
  expect(new Set(made.map(({ top }) => top)).size).toBe(8);
  for (const { top } of made) expect(await repoAt(top).read('a')).toBe('one');
  expect(await user.git('branch', '--format=%(refname:short)')).toBe('main');
});

test('reuses a collected lane, keeping only its ignored files', async () => {
  const w = await world({ '.gitignore': 'node_modules\n', a: 'one' });
  const { base } = await artifactOf(w, async (lane) => {
    for (const path of ['a', 'new/b', 'node_modules/dep']) await lane.write(path, 'agent');
  });
  const again = await w.lanes.prepare(w.repo, 'thread', base);
  expect(again).toEqual({ top: again.top, directory: again.top, fresh: false });
  expect(await repoAt(again.top).git('status', '--porcelain', '--ignored')).toBe('!! node_modules/');
});

test('rescues what was never collected, commits included, and never moves a branch', async () => {
  const w = await world({ a: 'one' });
  await w.user.git('branch', 'feature');
  const { lane, start } = await startTask(w);
  await lane.git('checkout', 'feature');
  await lane.write('a', 'committed');
  await commitAll(lane);
  const feature = await w.user.git('rev-parse', 'feature');
  await lane.write('notes', 'unsaved');

  const { rescued } = await w.lanes.prepare(w.repo, 'thread', start);

  expect(rescued).toMatch(/^refs\/threadlane\/test\/rescued\//);
  expect(await w.user.git('show', `${rescued}:notes`)).toBe('unsaved');
  expect(await w.user.git('rev-parse', 'feature', `${rescued}^`)).toBe(`${feature}\n${feature}`);
  expect(await lane.git('status', '--porcelain', '--branch')).toBe('## HEAD (no branch)');
});

const leftovers: Record<string, (lane: TestRepo) => Promise<unknown>> = {
  'a merge': (lane) => expect(lane.git('merge', 'other')).rejects.toThrow('CONFLICT'),
  'a rebase': (lane) => expect(lane.git('rebase', 'other')).rejects.toThrow('CONFLICT'),
  'a rebase by patches': (lane) => expect(lane.git('rebase', '--apply', 'other')).rejects.toThrow('CONFLICT'),
  'a series of picks': (lane) => expect(lane.git('cherry-pick', 'other', 'main')).rejects.toThrow('CONFLICT'),
  'an am': async (lane) => expect(lane.git('am', await lane.git('format-patch', '-1', 'other'))).rejects.toThrow(),
  'a bisect': (lane) => lane.git('bisect', 'start'),
  'a stale lock': async (lane) => writeFile(join(await gitDirOf(lane), 'index.lock'), ''),
  'a skip-worktree mark': (lane) => lane.git('update-index', '--skip-worktree', 'b'),
  'an assume-unchanged mark': (lane) => lane.git('update-index', '--assume-unchanged', 'b'),
};

test.each(Object.entries(leftovers))('clears %s from a lane without rebuilding it', async (_, leave) => {
  const w = await world({ a: 'one\n', b: 'one' });
  await diverge(w.user, 'a');
  const { lane, start } = await startTask(w);
  const pristine = await lane.state();
  await leave(lane);
  await lane.write('b', 'unsaved');

  const { fresh, rescued } = await w.lanes.prepare(w.repo, 'thread', start);

  expect(fresh).toBe(false);
  expect(await w.user.git('show', `${rescued}:b`)).toBe('unsaved');
  expect(await lane.state()).toEqual(pristine);
  // Under its first line, git would mention an operation in progress.
  expect(await lane.git('status')).toMatch(/^.*\nnothing to commit, working tree clean$/);
});

const damage: Record<string, (lane: TestRepo) => Promise<unknown>> = {
  'lost its .git': (lane) => remove(lane, '.git'),
  'lost its registration': async (lane) => rm(await gitDirOf(lane), { recursive: true }),
  'has a corrupt HEAD': async (lane) => writeFile(join(await gitDirOf(lane), 'HEAD'), 'junk'),
  'has a corrupt index': async (lane) => writeFile(join(await gitDirOf(lane), 'index'), 'junk'),
  'became its own repository': (lane) => remove(lane, '.git').then(() => lane.git('init')),
};

test.each(Object.entries(damage))('collects from, rescues and rebuilds a lane that %s', async (_, harm) => {
  const w = await world({ a: 'one', b: 'one' });
  const { lane, start } = await startTask(w);
  const before = await w.user.state();
  await lane.write('a', 'collected');
  await harm(lane);
  const { artifact } = await w.lanes.collect(w.repo, lane.path, { id: 'task', start, base: start });
  expect(artifact?.files).toEqual([{ path: 'a', added: 1, removed: 1 }]);
  await lane.write('a', 'unsaved');

  const { rescued } = await w.lanes.prepare(w.repo, 'thread', start);

  expect(await w.user.git('show', `${rescued}:a`)).toBe('unsaved');
  expect([await lane.git('rev-parse', 'HEAD'), await lane.git('status', '--porcelain')]).toEqual([start, '']);
  expect(await w.user.state()).toEqual(before);
});

test('remakes a lane whose folder is gone, without pruning a worktree of the user', async () => {
  const w = await world({ a: 'one' });
  const unmounted = join(w.options.root, 'unmounted');
  await w.user.git('worktree', 'add', '--detach', unmounted);
  const { lane, start } = await startTask(w);
  await Promise.all([unmounted, lane.path].map((path) => rm(path, { recursive: true })));
  expect(await w.lanes.prepare(w.repo, 'thread', start)).toMatchObject({ top: lane.path, fresh: true });
  expect(await lane.read('a')).toBe('one');
  expect((await w.user.git('worktree', 'list')).split('\n')).toHaveLength(3);
});

test('sets aside nested repositories and files written into a submodule', async () => {
  const w = await world({ a: 'one' });
  await addSubmodule(w.user, 'vendor/lib');
  const { lane, start } = await startTask(w);
  await lane.write('vendor/lib/patch', 'in a submodule');
  await lane.git('init', 'tool');
  await lane.write('tool/main', 'nested');

  const { setAside = '' } = await w.lanes.prepare(w.repo, 'thread', start);

  expect(await repoAt(setAside).read('vendor/lib/patch')).toBe('in a submodule');
  expect(await repoAt(setAside).read('tool/main')).toBe('nested');
  expect(['tool', 'vendor/lib/patch'].filter((path) => existsSync(join(lane.path, path)))).toEqual([]);
  expect(await lane.git('status', '--porcelain')).toBe('');
});

test('leaves a lane as it is when its files cannot be saved, or the commit is unknown', async () => {
  const w = await world({ '.gitattributes': '*.bin filter=broken\n' });
  const { lane, start } = await startTask(w);
  await lane.write('work.bin', 'unsaved');
  await expect(w.lanes.prepare(w.repo, 'thread', '0'.repeat(39).concat('1'))).rejects.toThrow('is not a commit');
  await w.user.git('config', 'filter.broken.clean', 'false');
  await w.user.git('config', 'filter.broken.required', 'true');
  await expect(w.lanes.prepare(w.repo, 'thread', start)).rejects.toThrow('filter');
  expect(await lane.read('work.bin')).toBe('unsaved');
});

test('tries again when another program gets in the way of adding a worktree', async () => {
  const w = await world({ a: 'one' });
  const bin = repoAt(tempDir());
  const failOnce = `case "$*" in *"worktree add"*) mkdir '${bin.path}/failed' 2>/dev/null && exit 128;; esac`;
  await bin.write('git', `#!/bin/sh\n${failOnce}\nexec '${onPath('git')}' "$@"\n`);
  await chmod(join(bin.path, 'git'), 0o755);
  const lanes = lanesWith(optionsFor({ PATH: `${bin.path}:${process.env.PATH}` }));
  expect(await repoAt((await lanes.prepare(w.repo, 'thread', 'HEAD')).top).read('a')).toBe('one');
  expect(existsSync(join(bin.path, 'failed'))).toBe(true);
});
