import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Collected } from '../../src/lanes/worktree/collect.ts';
import { repoAt } from '../support/repo.ts';
import {
  addSubmodule,
  artifactOf,
  commitAll,
  lanesWith,
  remove,
  startTask,
  type Task,
  type World,
  world,
} from './setup.ts';

/** Always with a new instance, as after a restart. */
function collect({ options, repo }: World, { lane, start }: Task, base = start): Promise<Collected> {
  return lanesWith(options).collect(repo, lane.path, { id: 'task', start, base });
}

const pathsOf = ({ artifact }: Collected): string[] | undefined => artifact?.files.map(({ path }) => path);

test('makes one commit of all that the agent did, committed or not', async () => {
  const w = await world({ a: 'one\n', b: 'one\n' });
  await w.user.write('mine', 'not part of the change');
  const task = await startTask(w);
  await task.lane.git('checkout', '-b', 'agent');
  await task.lane.write('a', 'two\nthree\n');
  await commitAll(task.lane);
  await remove(task.lane, 'b');
  await task.lane.write('c', 'new\n');
  await writeFile(join(await task.lane.git('rev-parse', '--absolute-git-dir'), 'index.lock'), '');

  const collected = await collect(w, task);

  const ref = 'refs/threadlane/test/artifact/task';
  const [commit, tree, parent] = (await w.user.git('rev-parse', ref, `${ref}^{tree}`, `${ref}^`)).split('\n');
  const files = [
    { path: 'a', added: 2, removed: 1 },
    { path: 'b', added: 0, removed: 1 },
    { path: 'c', added: 1, removed: 0 },
  ];
  expect(collected).toEqual({ artifact: { commit, tree, files }, warnings: [] });
  expect(parent).toBe(task.start);
  expect(await task.lane.git('branch', '--show-current')).toBe('');
});

test('makes no artifact of ignored files or an empty commit', async () => {
  const w = await world({ '.gitignore': 'dist\n' });
  const task = await startTask(w);
  await task.lane.write('dist/out', '');
  await task.lane.git('commit', '--allow-empty', '--message=Nothing');
  expect(await collect(w, task)).toEqual({ warnings: [] });
});

test('measures a follow-up against the first base', async () => {
  const w = await world({ a: '' });
  const first = await artifactOf(w, (lane) => lane.write('first', '1'), 'first');
  const lane = repoAt((await w.lanes.prepare(w.repo, 'thread', first.artifact)).top);
  const task = { lane, start: first.artifact };
  expect(pathsOf(await collect(w, task, first.base))).toBeUndefined();
  await lane.write('second', '2');
  expect(pathsOf(await collect(w, task, first.base))).toEqual(['first', 'second']);
});

test('does not take a file that was untracked and ignored for a deleted one', async () => {
  const w = await world({ '.env': 'KEY=1' });
  const task = await startTask(w);
  await task.lane.git('rm', '--cached', '.env');
  await task.lane.write('.gitignore', '.env\n');
  expect(pathsOf(await collect(w, task))).toEqual(['.gitignore']);
});

test('names nested repositories and submodule edits, and collects the rest', async () => {
  const w = await world({ a: 'one' });
  await addSubmodule(w.user, 'lib');
  const task = await startTask(w);
  await task.lane.git('clone', w.user.path, 'swept-up');
  await task.lane.write('a', 'two');
  await commitAll(task.lane);
  await task.lane.git('init', 'empty');
  await task.lane.write('lib/patch', '');

  const collected = await collect(w, task);

  expect(pathsOf(collected)).toEqual(['a']);
  expect(collected.warnings).toEqual([
    { code: 'nested_repository', paths: ['empty', 'swept-up'] },
    { code: 'submodule_changes', paths: ['lib'] },
  ]);
});

test('still has the artifact once the lane is gone, and says so if there never was one', async () => {
  const w = await world({ a: 'one' });
  const task = await startTask(w);
  await task.lane.write('a', 'two');
  const collected = await collect(w, task);
  await rm(task.lane.path, { recursive: true });
  expect(await collect(w, task)).toEqual(collected);
  const other = { id: 'other', start: task.start, base: task.start };
  await expect(w.lanes.collect(w.repo, task.lane.path, other)).rejects.toThrow('is gone');
});
