import { existsSync } from 'node:fs';
import { readdir, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isManifest } from '../../src/lanes/setup/manifests.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';
import { addSubmodule, commitAll, filesIn, remove, type World, world, worldAround } from './setup.ts';

/** A task up to the point where set-up would run. */
async function enter({ lanes, repo }: World, wanted: { copy?: string[]; setup?: string } = {}) {
  const { commit: start } = await lanes.checkpoint(repo, 'task');
  const prepared = await lanes.prepare(repo, 'thread', start);
  const { top } = prepared;
  const collect = () => lanes.collect(repo, top, { id: 'task', start, base: start });
  return {
    ...prepared,
    ...(await lanes.provision(repo, top, { start, copy: [], ...wanted })),
    lane: repoAt(top),
    collect,
    changed: async () => (await collect()).artifact?.files.map(({ path }) => path),
    passSetup: () => lanes.recordSetup(repo, top, wanted.setup ?? '', start),
  };
}

describe('copy', () => {
  test('stays out of the artifact and of a checkpoint of the lane, even un-ignored and committed', async () => {
    const w = await world({ '.gitignore': '.env*\n' });
    for (const path of ['.env', '.env.test']) await w.user.write(path, 'KEY=1');
    const { lane, changed } = await enter(w, { copy: ['.env*'] });
    expect(await lane.read('.env.test')).toBe('KEY=1');
    await lane.write('.gitignore', '');
    await lane.git('add', '.env');
    await lane.git('commit', '--message=Oops');

    const { commit } = await w.lanes.checkpoint((await w.lanes.locate(lane.path)) ?? w.repo, 'worker');
    expect(await filesIn(w.user, commit)).toEqual(['.gitignore']);
    const worker = await w.lanes.prepare(w.repo, 'worker', commit);
    await repoAt(worker.top).write('done', '');
    const { artifact } = await w.lanes.collect(w.repo, worker.top, { id: 'worker', start: commit, base: commit });
    const request = { id: 'up', base: commit, artifact: artifact?.commit ?? '' };
    const result = await w.lanes.integrate((await w.lanes.locate(lane.path)) ?? w.repo, request);
    expect(result).toEqual({ outcome: 'applied', files: ['done'] });

    expect(await changed()).toEqual(['.gitignore', 'done']);
    expect((await enter(w, { copy: ['.env*'] })).rescued).toBeUndefined();
  });

  test('stays out under another name, unless it is empty or the start has the same content', async () => {
    const w = await world({ '.gitignore': 'config/*.key\n', 'config/app.yml': 'a', example: 'public' });
    const keys = { master: 'secret', empty: '', sample: 'public' };
    for (const [name, text] of Object.entries(keys)) await w.user.write(`config/${name}.key`, text);
    const { lane, changed } = await enter(w, { copy: ['config/*.key'] });
    await lane.git('mv', 'config', 'settings');
    await commitAll(lane);
    await lane.write('backup', 'secret');

    const kept = ['settings/app.yml', 'settings/empty.key', 'settings/sample.key'];
    const { commit } = await w.lanes.checkpoint((await w.lanes.locate(lane.path)) ?? w.repo, 'worker');
    expect(await filesIn(w.user, commit)).toEqual(['.gitignore', 'example', ...kept]);
    expect(await changed()).toEqual(kept);
    expect((await enter(w)).rescued).toBeUndefined();
  });

  test('is refreshed for each task, from the workspace, and leaves tracked files to git', async () => {
    const w = await worldAround(await makeRepo({ '.gitignore': '*.key\n', 'app/conf/shared': 'one' }), 'app');
    for (const path of ['app/conf/a.key', 'app/conf/b.key', 'other.key']) await w.user.write(path, 'old');
    await symlink('a.key', join(w.user.path, 'app/conf/link.key'));
    const copy = ['conf/', '*.key'];
    const first = await enter(w, { copy });
    expect(first.notCopied).toEqual(['*.key']);
    await first.lane.write('app/conf/shared', 'two');
    expect(await first.changed()).toEqual(['app/conf/shared']);

    await w.user.write('app/conf/a.key', 'new');
    await remove(w.user, 'app/conf/b.key');
    const { lane } = await enter(w, { copy });
    expect(await readdir(join(lane.path, 'app/conf'))).toEqual(['a.key', 'link.key', 'shared']);
    expect(await lane.read('app/conf/a.key')).toBe('new');
    expect(await readlink(join(lane.path, 'app/conf/link.key'))).toBe('a.key');
  });

  test('reads nothing outside the workspace, and writes nothing outside the lane', async () => {
    const w = await world({ '.gitignore': 'link\nfolder\nconf\n' });
    const outside = repoAt(tempDir());
    await outside.write('file', 'private');
    await symlink(join(outside.path, 'file'), join(w.user.path, 'link'));
    await symlink(outside.path, join(w.user.path, 'folder'));
    await w.user.write('conf/file', 'copied');
    await symlink(outside.path, join((await enter(w)).top, 'conf'));

    const { notCopied } = await enter(w, { copy: ['link', 'folder/file', 'conf'] });

    expect(notCopied.sort()).toEqual(['conf/file', 'folder/file', 'link']);
    expect(await outside.read('file')).toBe('private');
    for (const path of ['a/../../file', outside.path]) {
      await expect(enter(w, { copy: [path] })).rejects.toThrow('outside the workspace');
    }
  });
});

describe('set-up', () => {
  test('is needed until it passes, and again after a new command or a change of manifest by anyone', async () => {
    const w = await world({ 'web/package.json': '1', code: '1' });
    const needs = async (setup = 'install'): Promise<boolean> => {
      const task = await enter(w, { setup });
      if (task.needsSetup) await task.passSetup();
      return task.needsSetup;
    };
    await enter(w, { setup: 'install' });
    expect(await needs()).toBe(true);
    await w.user.write('code', '2');
    expect(await needs()).toBe(false);
    await w.user.write('web/package.json', '2');
    expect([await needs(), await needs('build')]).toEqual([true, true]);
    const task = await enter(w, { setup: 'build' });
    await task.lane.write('yarn.lock', 'a change that is then discarded');
    await task.collect();
    expect([task.needsSetup, await needs('build')]).toEqual([false, true]);
  });

  test('what it wrote is in the lane for each task, and in an artifact only where the agent edits it', async () => {
    const w = await world({ 'package-lock.json': 'old', obsolete: '', a: '' });
    const first = await enter(w, { setup: 'install' });
    for (const path of ['package-lock.json', 'made/code']) await first.lane.write(path, 'set-up');
    await remove(first.lane, 'obsolete');
    await first.passSetup();
    const { files } = await first.lane.state();
    expect(await first.changed()).toBeUndefined();

    const second = await enter(w, { setup: 'install' });
    expect([second.needsSetup, second.rescued, (await second.lane.state()).files]).toEqual([false, undefined, files]);
    for (const path of ['a', 'made/code']) await second.lane.write(path, 'agent');
    await commitAll(second.lane);
    expect(await second.changed()).toEqual(['a', 'made/code']);
  });

  test('the repositories that it made stay until someone changes them, or it has to run again', async () => {
    const w = await world({ a: '' });
    await addSubmodule(w.user, 'lib');
    await w.user.git('submodule', 'deinit', 'lib');
    const run = async (setup: string) => {
      const task = await enter(w, { setup });
      if (!task.needsSetup) return task;
      await task.lane.git('-c', 'protocol.file.allow=always', 'submodule', 'update', '--init');
      await task.lane.git('clone', w.user.path, 'vendor/tool');
      await task.passSetup();
      return task;
    };
    await run('fetch');
    const { lane, needsSetup, setAside, collect } = await run('fetch');
    expect([needsSetup, setAside, await collect()]).toEqual([false, undefined, { warnings: [] }]);
    expect([await lane.read('lib/lib.txt'), await lane.read('vendor/tool/a')]).toEqual(['library\n', '']);

    const again = await run('fetch more');
    expect([again.needsSetup, again.setAside]).toEqual([true, undefined]);
    await repoAt(join(lane.path, 'vendor/tool')).git('branch', 'work');
    const last = await run('fetch more');
    expect([last.needsSetup, await readdir(last.setAside ?? '')]).toEqual([true, ['vendor']]);
  });

  test('knows manifests from other files', () => {
    const manifests = ['pnpm-lock.yaml', 'a/uv.lock', 'requirements/dev.txt', 'dev-requirements.in', 'x/App.csproj'];
    expect([...manifests, 'src/lock.ts', 'clock.json', 'notes.txt'].filter(isManifest)).toEqual(manifests);
  });
});

describe('submodules', () => {
  test('have their content, nested ones too, with no remote and no change to the checkout', async () => {
    const [w, outer] = [await world({ a: '' }), await makeRepo({ '.gitignore': 'built\n' })];
    await addSubmodule(outer, 'inner');
    const submodule = (...args: string[]) => w.user.git('-c', 'protocol.file.allow=always', 'submodule', ...args);
    await submodule('add', outer.path, 'outer');
    await submodule('update', '--init', '--recursive');
    await addSubmodule(w.user, 'unused');
    await submodule('deinit', 'unused');
    await remove(outer, '.git');
    const before = await w.user.state();

    const first = await enter(w);
    expect(await first.lane.read('outer/inner/lib.txt')).toBe('library\n');
    expect(await readdir(join(first.top, 'unused'))).toEqual([]);
    expect(await first.lane.git('status', '--porcelain')).toBe('');
    await first.lane.write('outer/built', 'warm');
    expect(await first.collect()).toEqual({ warnings: [] });
    expect(await w.user.state()).toEqual(before);

    const checkedOut = repoAt(join(w.user.path, 'outer'));
    await checkedOut.write('new', 'moved on');
    await commitAll(checkedOut);
    const { lane, setAside } = await enter(w);
    expect(setAside).toBeUndefined();
    expect([await lane.read('outer/new'), await lane.read('outer/built')]).toEqual(['moved on', 'warm']);
  });

  test.each(['edited', 'committed', 'stashed'])('a change that is %s in one is reported and kept', async (how) => {
    const w = await world({ a: '' });
    await addSubmodule(w.user, 'lib');
    const { lane, collect } = await enter(w);
    const library = repoAt(join(lane.path, 'lib'));
    await library.write('lib.txt', 'patched');
    if (how === 'committed') await commitAll(library);
    if (how === 'stashed') await library.git('stash');
    const { warnings, movesTo = '' } = await collect();
    const moved = { code: 'submodule_moved', paths: ['lib'], keptAt: 'refs/threadlane/test/rescued/task' };
    expect(warnings).toEqual([...(how === 'committed' ? [moved] : []), { code: 'submodule_changes', paths: ['lib'] }]);

    expect((await enter(w)).setAside).toBe(movesTo);
    const kept = repoAt(join(movesTo, 'lib'));
    if (how === 'stashed') await kept.git('stash', 'pop');
    expect([await kept.read('lib.txt'), await library.read('lib.txt')]).toEqual(['patched', 'library\n']);
  });

  test('one that an earlier task left at another commit is emptied, and reverts nothing', async () => {
    const w = await world({ a: '' });
    await addSubmodule(w.user, 'lib');
    await enter(w);
    await w.user.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
    await w.user.git('commit', '--message=Ahead');
    const start = await w.user.git('rev-parse', 'HEAD');
    const { top } = await w.lanes.prepare(w.repo, 'thread', start);
    await w.lanes.provision(w.repo, top, { start, copy: [] });
    expect(await readdir(join(top, 'lib'))).toEqual([]);
    expect(await w.lanes.collect(w.repo, top, { id: 'next', start, base: start })).toEqual({ warnings: [] });
  });

  test('one whose commit the checkout lacks is named', async () => {
    const { user, lanes, repo } = await world({ a: '' });
    await addSubmodule(user, 'lib');
    await user.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
    await user.git('commit', '--message=Ahead');
    const { top } = await lanes.prepare(repo, 'thread', 'HEAD');
    expect(await lanes.provision(repo, top, { start: 'HEAD', copy: [] })).toMatchObject({ emptySubmodules: ['lib'] });
  });
});

describe('remove', () => {
  test('saves what is unsaved, leaves no trace of the lane, and can be repeated', async () => {
    const w = await world({ a: 'one' });
    const { lane, top } = await enter(w);
    await w.user.git('worktree', 'prune');
    await lane.write('a', 'unsaved');
    const { rescued } = await w.lanes.remove(w.repo, top);
    expect(await w.user.git('show', `${rescued}:a`)).toBe('unsaved');
    expect([existsSync(top), await w.lanes.remove(w.repo, top)]).toEqual([false, {}]);
    expect(await w.user.git('worktree', 'list')).not.toContain(top);
    const refs = await w.user.git('for-each-ref', '--format=%(refname)', 'refs/threadlane');
    expect(refs.split('\n').map((name) => name.split('/')[3])).toEqual(['checkpoint', 'rescued']);
  });

  test('a first checkout that was cut short is nobody’s work', async () => {
    const w = await world({ '.gitattributes': 'z filter=broken\n', a: '', z: 'last' });
    await w.user.git('config', 'filter.broken.smudge', 'false');
    await w.user.git('config', 'filter.broken.required', 'true');
    await expect(w.lanes.prepare(w.repo, 'thread', 'HEAD')).rejects.toThrow();
    await w.user.git('config', 'filter.broken.required', 'false');
    expect(Object.keys(await w.lanes.prepare(w.repo, 'thread', 'HEAD'))).toEqual(['top', 'directory', 'fresh']);
  });
});
