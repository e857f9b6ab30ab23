import { existsSync } from 'node:fs';
import { chmod, mkdir, rename, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { IntegrateRequest, Integration } from '../../src/lanes/integrate/integrate.ts';
import { makeRepo, repoAt, type TestRepo, tempDir } from '../support/repo.ts';
import {
  addSubmodule,
  artifactOf,
  commitAll,
  diverge,
  lines,
  modeOf,
  remove,
  startTask,
  type World,
  world,
  worldAround,
} from './setup.ts';

/** Integrates, and checks that this changed nothing at all. */
async function inVain({ user, lanes, repo }: World, request: IntegrateRequest): Promise<Integration> {
  const before = await user.state();
  const result = await lanes.integrate(repo, request);
  expect(await user.state()).toEqual(before);
  expect(await lanes.recover(repo, request.id)).toEqual({ applied: false, leftAlone: [] });
  return result;
}

/** With nobody else editing, the checkout must become what the lane was, and an undo must bring back every byte. */
async function expectRoundTrip(w: World, work: (lane: TestRepo) => Promise<unknown>): Promise<void> {
  const before = await w.user.state();
  let files = {};
  const request = await artifactOf(w, async (lane) => {
    await work(lane);
    files = (await lane.state()).files;
  });
  expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ outcome: 'applied' });
  expect(await w.user.state()).toEqual({ ...before, files });
  expect(await w.lanes.undo(w.repo, 'undo', request.id)).toMatchObject({ outcome: 'applied' });
  expect(await w.user.state()).toEqual(before);
}

describe('applies', () => {
  test('around what the user has edited and staged since', async () => {
    const w = await world({ a: lines(), other: 'one' });
    const request = await artifactOf(w, (lane) => lane.write('a', lines({ 2: 'agent' })));
    await w.user.write('other', 'staged');
    await w.user.git('add', 'other');
    await w.user.write('a', lines({ 18: 'user' }));
    const before = await w.user.state();

    expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['a'] });

    expect(await w.user.read('a')).toBe(lines({ 2: 'agent', 18: 'user' }));
    expect(await w.user.state()).toEqual({ ...before, files: { ...before.files, a: expect.any(String) } });
  });

  test('after a rename, and does not bring back work that the user dropped', async () => {
    const w = await world({ a: lines() });
    await w.user.write('dropped', 'an experiment');
    const request = await artifactOf(w, (lane) => lane.write('a', lines({ 2: 'agent' })));
    await remove(w.user, 'dropped');
    await w.user.git('mv', 'a', 'b');
    await w.user.git('commit', '--amend', '--message=Amended');
    expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['b'] });
    expect(await w.user.read('b')).toBe(lines({ 2: 'agent' }));
  });

  test('two artifacts at once, a repeat as nothing, and the undo of one alone', async () => {
    const w = await world({ a: lines() });
    const one = await artifactOf(w, (lane) => lane.write('a', lines({ 2: 'one' })), 'one');
    const two = await artifactOf(w, (lane) => lane.write('a', lines({ 18: 'two' })), 'two');
    const results = await Promise.all(
      [one, two, one, { ...one, id: 'again' }].map((r) => w.lanes.integrate(w.repo, r)),
    );
    expect(results).toEqual([['a'], ['a'], ['a'], []].map((files) => ({ outcome: 'applied', files })));
    expect(await w.user.read('a')).toBe(lines({ 2: 'one', 18: 'two' }));
    await w.lanes.undo(w.repo, 'undo', 'one');
    expect(await w.user.read('a')).toBe(lines({ 18: 'two' }));
  });

  test('binaries, links, exec bits, and swaps between files, links and folders', async () => {
    const w = await world({ script: '', 'to-folder': '1', 'to-file/deep/a': '2', 'to-link/a': '3', 'real/a': '4' });
    await symlink('real', join(w.user.path, 'link-to-folder'));
    await expectRoundTrip(w, async (lane) => {
      for (const path of ['to-folder', 'to-file', 'to-link', 'link-to-folder']) await remove(lane, path);
      for (const path of ['to-folder/a', 'to-file', 'link-to-folder/a']) await lane.write(path, path);
      await symlink('real', join(lane.path, 'to-link'));
      await chmod(join(lane.path, 'script'), 0o777 & ~process.umask());
      await lane.write('image', Buffer.from([0, 255, 13, 10]));
    });
  });

  test('odd names', async () => {
    const names = ['-rf', '*', ':(top)a', 'new\nline', 'tab\t"quote"', ' 日本語 ', 'x'.repeat(255)];
    const w = await world(Object.fromEntries(names.map((name) => [name, name])));
    await expectRoundTrip(w, async (lane) => {
      for (const name of names) await Promise.all([lane.write(name, 'edited'), lane.write(`new/${name}`, '')]);
      // Other systems refuse names that are not UTF-8.
      if (process.platform === 'linux') await writeFile(Buffer.from(`${lane.path}/caf\xe9`, 'latin1'), 'bytes');
    });
  });

  test('in a repository with no commits', async () => {
    const w = await world();
    await w.user.write('a', 'one');
    await expectRoundTrip(w, (lane) => Promise.all([lane.write('a', 'two'), lane.write('b', '')]));
  });

  test('in a linked, detached worktree', async () => {
    const main = await makeRepo({ a: 'one' });
    const linked = repoAt(join(tempDir(), 'linked'));
    await main.git('worktree', 'add', '--detach', linked.path);
    await expectRoundTrip(await worldAround(linked), (lane) => lane.write('a', 'two'));
    expect(await main.git('status', '--porcelain')).toBe('');
  });

  test('to a file that the user has since begun to ignore', async () => {
    const w = await world({ a: '' });
    await w.user.write('notes', lines());
    const request = await artifactOf(w, (lane) => lane.write('notes', lines({ 2: 'agent' })));
    await w.user.write('.gitignore', 'notes\n');
    await w.user.write('notes', lines({ 18: 'user' }));
    await w.lanes.integrate(w.repo, request);
    expect(await w.user.read('notes')).toBe(lines({ 2: 'agent', 18: 'user' }));
  });
});

describe('changes nothing', () => {
  test('on a conflict, and names the files', async () => {
    const w = await world({ text: 'one\n', image: '\0one', clean: 'one' });
    const request = await artifactOf(w, async (lane) => {
      for (const path of ['text', 'clean', 'clash']) await lane.write(path, 'agent\n');
      await lane.write('image', '\0agent');
    });
    for (const path of ['text', 'clash/inside']) await w.user.write(path, 'user\n');
    await w.user.write('image', '\0user');
    expect(await inVain(w, request)).toEqual({ outcome: 'conflict', files: ['clash', 'image', 'text'] });
  });

  test('during a merge, or with unmerged files from a stash', async () => {
    const w = await world({ a: 'one\n' });
    const request = await artifactOf(w, (lane) => lane.write('b', ''));
    await w.user.write('a', 'stashed\n');
    await w.user.git('stash');
    await diverge(w.user, 'a');
    await expect(w.user.git('merge', 'other')).rejects.toThrow('CONFLICT');
    expect(await inVain(w, request)).toMatchObject({ outcome: 'refused', reason: 'operation_in_progress' });
    await w.user.git('merge', '--abort');
    await expect(w.user.git('stash', 'pop')).rejects.toThrow('CONFLICT');
    expect(await inVain(w, request)).toEqual({ outcome: 'refused', reason: 'unmerged', files: ['a'] });
  });

  test('when ignored files, links or a nested repository are in the way', async () => {
    const w = await world({ 'build/keep': 'tracked' });
    const request = await artifactOf(w, async (lane) => {
      await remove(lane, 'build');
      for (const path of ['.env', 'build', 'cache/entry', 'nested']) await lane.write(path, 'agent');
    });
    await w.user.write('.git/info/exclude', '.env\n*.o\ncache\n');
    await w.user.write('.env', 'KEY=1');
    await w.user.write('build/main.o', 'compiled');
    await symlink(tempDir(), join(w.user.path, 'cache'));
    await w.user.git('init', 'nested');
    const files = ['.env', 'build/main.o', 'cache', 'nested'];
    expect(await inVain(w, request)).toEqual({ outcome: 'refused', reason: 'in_the_way', files });
  });

  test('for a change of submodules', async () => {
    const w = await world({ a: '' });
    // Collection leaves such a change out, but an artifact from an earlier version may hold one.
    const { lane, start } = await startTask(w);
    await addSubmodule(lane, 'lib');
    const request = { id: 'task', base: start, artifact: await lane.git('rev-parse', 'HEAD') };
    expect(await inVain(w, request)).toEqual({ outcome: 'refused', reason: 'submodule', files: ['lib'] });
  });

  test('for a skip-worktree file', async () => {
    const w = await world({ config: 'shared' });
    await w.user.git('update-index', '--skip-worktree', 'config');
    await w.user.write('config', 'private');
    const request = await artifactOf(w, (lane) => lane.write('config', 'agent'));
    expect(await inVain(w, request)).toEqual({ outcome: 'refused', reason: 'outside_sparse', files: ['config'] });
  });

  test.each(['--sparse-index', '--no-sparse-index'])('outside a sparse checkout (%s)', async (option) => {
    const w = await world({ 'in/a': 'one', 'out/a': 'one', 'out/b': 'one' });
    await w.user.git('sparse-checkout', 'set', '--cone', option, 'in');
    const request = await artifactOf(w, (lane) => lane.write('out/a', 'agent'), 'outside');
    expect(await inVain(w, request)).toEqual({ outcome: 'refused', reason: 'outside_sparse', files: ['out/a'] });
    await expectRoundTrip(w, (lane) => lane.write('in/a', 'agent'));
  });

  test('when the user saves while the new files are being made', async () => {
    const w = await world({ '.gitattributes': 'b filter=slow\n', a: 'one', b: 'one' });
    const request = await artifactOf(w, (lane) => Promise.all([lane.write('a', 'agent'), lane.write('b', 'agent')]));
    await w.user.git('config', 'filter.slow.smudge', 'printf saved > a; cat');
    const result = await w.lanes.integrate(w.repo, request);
    expect(result).toEqual({ outcome: 'refused', reason: 'changed_meanwhile', files: ['a'] });
    expect([await w.user.read('a'), await w.user.read('b')]).toEqual(['saved', 'one']);
  });

  test('when a filter cannot produce a file, as when LFS has lost it', async () => {
    const w = await world({ '.gitattributes': 'b filter=store\n', a: 'one' });
    const request = await artifactOf(w, (lane) => Promise.all([lane.write('a', 'agent'), lane.write('b', 'agent')]));
    const filter = { clean: 'cat', smudge: 'false', required: 'true' };
    for (const [key, value] of Object.entries(filter)) await w.user.git('config', `filter.store.${key}`, value);
    const before = await w.user.state();
    await expect(w.lanes.integrate(w.repo, request)).rejects.toThrow('filter');
    expect(await w.user.state()).toEqual(before);
  });
});

describe('undo', () => {
  test('restores line endings, permissions and folders exactly', async () => {
    const w = await world({ '.gitattributes': '*.txt text eol=crlf\n', tool: '', 'private/key': 'key' });
    await w.user.write('mixed.txt', 'one\r\ntwo\n');
    await mkdir(join(w.user.path, 'empty'));
    const modes = { 'mixed.txt': 0o600, tool: 0o640, private: 0o700 };
    for (const [path, mode] of Object.entries(modes)) await chmod(join(w.user.path, path), mode);
    const before = await w.user.state();
    const request = await artifactOf(w, async (lane) => {
      for (const path of ['mixed.txt', 'empty/a', 'made/a']) await lane.write(path, 'one\nthree\n');
      await chmod(join(lane.path, 'tool'), 0o755);
      await remove(lane, 'private');
    });
    const folders = (): string[] => ['empty', 'made', 'private'].filter((path) => existsSync(join(w.user.path, path)));

    await w.lanes.integrate(w.repo, request);
    expect(await w.user.read('mixed.txt')).toBe('one\r\nthree\r\n');
    expect([await modeOf(w.user, 'mixed.txt'), await modeOf(w.user, 'tool')]).toEqual([0o600, 0o750]);
    expect(folders()).toEqual(['empty', 'made']);

    await w.lanes.undo(w.repo, 'undo', request.id);
    expect(await w.user.state()).toEqual(before);
    expect(folders()).toEqual(['empty', 'private']);
    expect(await modeOf(w.user, 'private')).toBe(0o700);
  });

  test('keeps later edits, also across a rename and a commit', async () => {
    const w = await world({ a: lines(), old: lines({ 1: 'moved' }) });
    const request = await artifactOf(w, async (lane) => {
      await lane.write('a', lines({ 2: 'agent' }));
      await rename(join(lane.path, 'old'), join(lane.path, 'new'));
    });
    await w.lanes.integrate(w.repo, request);
    await commitAll(w.user);
    await w.user.write('a', lines({ 2: 'agent', 18: 'user' }));
    await w.user.write('new', lines({ 1: 'moved', 18: 'user' }));

    const result = await w.lanes.undo(w.repo, 'undo', request.id);

    expect(result).toEqual({ outcome: 'applied', files: ['a', 'new', 'old'] });
    expect(await w.user.read('a')).toBe(lines({ 18: 'user' }));
    expect(await w.user.read('old')).toBe(lines({ 1: 'moved', 18: 'user' }));
  });

  test('refuses as a whole when a later edit overlaps', async () => {
    const w = await world({ a: 'one\n' });
    const request = await artifactOf(w, (lane) => Promise.all([lane.write('a', 'agent\n'), lane.write('b', '')]));
    await expect(w.lanes.undo(w.repo, 'early', request.id)).rejects.toThrow('no integration');
    await w.lanes.integrate(w.repo, request);
    await w.user.write('a', 'user\n');
    const before = await w.user.state();
    const result = await w.lanes.undo(w.repo, 'undo', request.id);
    expect(result).toEqual({ outcome: 'conflict', files: ['a'] });
    expect(await w.user.state()).toEqual(before);
  });
});
