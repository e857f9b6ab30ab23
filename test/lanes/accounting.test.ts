import { execFileSync } from 'node:child_process';
import { chmod, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { recordBaseline } from '../../src/lanes/worktree/baseline.ts';
import { pin } from '../../src/lanes/worktree/pin.ts';
import { mergeNotes, type Note, noteOn } from '../../src/model/note.ts';
import { repoAt, type TestRepo, tempDir } from '../support/repo.ts';
import { dropRoot } from '../support/unprivileged.ts';
import {
  addSubmodule,
  artifactOf,
  commitAll,
  filesIn,
  lanesWith,
  optionsFor,
  startTask,
  type World,
  world,
} from './setup.ts';

dropRoot();

type Work = (lane: TestRepo) => Promise<unknown>;

/** Runs a task in which `work` plays the agent, after `copy` and after `setUp` has played the set-up. */
async function runTask(
  w: World,
  work: Work,
  { id = 'task', copy = [] as string[], setUp = undefined as Work | undefined, isReadonly = false } = {},
) {
  const { lane, start } = await startTask(w, id);
  await setUp?.(lane);
  await w.lanes.provision(w.repo, lane.path, { start, copy });
  await recordBaseline(w.lanes.context(w.repo), lane.path, id);
  await work(lane);
  const { artifact, warnings } = await w.lanes.collect(w.repo, lane.path, { id, start, base: start, isReadonly });
  return {
    lane,
    start,
    artifact,
    warnings,
    paths: artifact?.files.map(({ path }) => path),
    keptAt: warnings[0]?.keptAt ?? '',
  };
}

const writing =
  (...paths: string[]): Work =>
  async (repo) => {
    for (const path of paths) await repo.write(path, `text of ${path}`);
  };

/** Makes git run a shell script, in the working tree, each time it stores a file that matches `pattern`. */
async function whenStored(user: TestRepo, pattern: string, script: string): Promise<void> {
  await user.write('.git/info/attributes', `${pattern} filter=probe\n`);
  await user.git('config', 'filter.probe.clean', script);
  await user.git('config', 'filter.probe.smudge', 'cat');
  await user.git('config', 'filter.probe.required', 'true');
}

describe('ignored files', () => {
  test('that the task wrote are named, and outlive the lane', async () => {
    const w = await world({ '.gitignore': 'lib/\n.env*\nbuild/\n' });
    const paths = ['.env.example', 'src/build/plan.js', 'src/lib/util.js'];
    const task = await runTask(w, writing(...paths, 'src/main.js'));
    expect(task.paths).toEqual(['src/main.js']);
    expect(task.warnings).toEqual([{ code: 'ignored_files', paths, keptAt: expect.stringContaining('/rescued/') }]);
    await w.lanes.remove(w.repo, task.lane.path);
    for (const path of paths) expect(await repoAt(task.keptAt).read(path)).toBe(`text of ${path}`);
  });

  test('in bin/ and tmp/ are told from the output beside them', async () => {
    const w = await world({ '.gitignore': 'bin/\ntmp/\n' });
    const paths = ['bin/deploy.sh', 'src/bin/tool/main.rs', 'tmp/plan.md'];
    const output = ['bin/app', 'bin/app.dll', 'bin/Debug/app.json', 'tmp/cache/a.json'];
    expect((await runTask(w, writing(...paths, ...output))).warnings).toMatchObject([{ paths }]);
  });

  test('make no noise if they are generated, copied, set up or older, until the task changes one', async () => {
    const ignored = 'node_modules\ndist\n*.pyc\n.env\n*.local\nmy-env\n.*_cache\n';
    const w = await world({ '.gitignore': ignored, 'app/package.json': '{}' });
    await w.user.write('.env', 'KEY=1');
    await runTask(w, writing('earlier.local', 'edited.local'), { id: 'earlier' });
    const generated = [
      'node_modules/a/b.js',
      'dist/a.js',
      'app/dist/a.js',
      'app/a.pyc',
      '.ruff_cache/a',
      'my-env/pyvenv.cfg',
      'my-env/lib/a.py',
    ];
    const { warnings } = await runTask(w, writing(...generated, '.env', 'edited.local'), {
      copy: ['.env'],
      setUp: writing('setup.local'),
    });
    expect(warnings).toMatchObject([{ code: 'ignored_files', paths: ['.env', 'edited.local'] }]);
    expect((await runTask(w, writing('more'), { id: 'next', copy: ['.env'] })).warnings).toMatchObject([
      { paths: ['earlier.local', 'edited.local'] },
    ]);
  });
});

test('what git cannot read or hold is named and kept, and the rest is collected', async () => {
  const w = await world({ tracked: 'old', piped: 'old', 'shut/tracked': 'old' });
  const task = await runTask(w, async (lane) => {
    await writing('tracked', 'new', 'closed/inner', 'shut/tracked', 'fine')(lane);
    for (const path of ['tracked', 'new', 'closed', 'shut']) await chmod(join(lane.path, path), 0);
    await rm(join(lane.path, 'piped'));
    execFileSync('mkfifo', ['piped', 'pipe'], { cwd: lane.path });
  });
  expect(task.paths).toEqual(['fine']);
  expect(task.warnings).toMatchObject([
    { code: 'unread_in_lane', paths: ['closed', 'new', 'shut', 'tracked'] },
    { code: 'special_files', paths: ['pipe', 'piped'] },
  ]);
  for (const path of ['tracked', 'new', 'closed/inner', 'shut/tracked']) {
    expect(await repoAt(task.keptAt).read(path)).toBe(`text of ${path}`);
  }
});

test('a checkpoint names what it cannot read, and Integrate works around it', async () => {
  const w = await world({ a: 'old' });
  await writing('secret', 'data/inner')(w.user);
  for (const path of ['secret', 'data']) await chmod(join(w.user.path, path), 0);
  onTestFinished(() => chmod(join(w.user.path, 'data'), 0o700));
  expect((await w.lanes.checkpoint(w.repo, 'one')).warnings).toEqual([
    { code: 'unread_in_checkout', paths: ['data', 'secret'] },
  ]);
  const { start, artifact } = await runTask(w, writing('a'));
  const request = { id: 'task', base: start, artifact: artifact?.commit ?? '' };
  expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ outcome: 'applied', files: ['a'] });
});

test('Integrate works around untracked files that became unreadable after the checkpoint', async () => {
  const w = await world({ a: 'old' });
  await writing('secret', 'data/inner')(w.user);
  const request = await artifactOf(w, writing('a'));
  for (const path of ['secret', 'data']) await chmod(join(w.user.path, path), 0);
  expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['a'] });
});

test('Undo does not take a file that it cannot read for one that is already undone', async () => {
  const w = await world({ a: 'old', b: 'old' });
  await w.lanes.integrate(w.repo, await artifactOf(w, writing('a', 'b')));
  await chmod(join(w.user.path, 'a'), 0);
  expect(await w.lanes.undo(w.repo, 'undo', 'task')).toEqual({
    outcome: 'refused',
    reason: 'no_permission',
    files: ['a'],
  });
  expect(await w.user.read('b')).toBe('text of b');
});

test("a read-only task's writes are named and kept", async () => {
  const w = await world({ a: 'old' });
  const { artifact, warnings, keptAt } = await runTask(w, writing('a'), { isReadonly: true });
  expect(artifact).toBeUndefined();
  expect(warnings).toEqual([{ code: 'readonly_wrote', paths: ['a'], keptAt: 'refs/threadlane/test/rescued/task' }]);
  expect(await w.user.git('show', `${keptAt}:a`)).toBe('text of a');
});

test('a submodule that is moved or added is named and kept, and the rest integrates', async () => {
  const w = await world({ a: 'old' });
  await addSubmodule(w.user, 'lib');
  const task = await runTask(w, async (lane) => {
    await repoAt(join(lane.path, 'lib')).git('commit', '--allow-empty', '--message=Newer');
    await lane.write('a', 'new');
    await addSubmodule(lane, 'added');
  });
  expect(task.warnings[0]).toMatchObject({ code: 'submodule_moved', paths: ['added', 'lib'] });
  expect(await w.user.git('diff', '--name-only', task.start, task.keptAt)).toBe('.gitmodules\na\nadded\nlib');
  const request = { id: 'task', base: task.start, artifact: task.artifact?.commit ?? '' };
  expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ outcome: 'applied', files: ['a'] });
});

describe('the stash', () => {
  async function withStash(): Promise<World & { entry: string }> {
    const w = await world({ a: 'old', b: 'old' });
    await writing('a', 'untracked')(w.user);
    await w.user.git('stash', '--include-untracked');
    return { ...w, entry: await w.user.git('rev-parse', 'stash') };
  }

  test.each(['pop', 'drop', 'clear'])("keeps the user's entry after %s", async (command) => {
    const w = await withStash();
    const { warnings, keptAt } = await runTask(w, async (lane) => {
      await lane.git('stash');
      await lane.git('stash', command);
      await lane.write('b', 'new');
    });
    const popped = command === 'pop' ? [{ code: 'stash_in_changes', paths: ['a', 'untracked'] }] : [];
    expect(warnings).toEqual([{ code: 'stash_taken', paths: [], keptAt }, ...popped]);
    expect(await w.user.git('rev-parse', keptAt)).toBe(w.entry);
  });

  test('says nothing of an entry that the agent made and popped, and names one that it left', async () => {
    const w = await withStash();
    const { warnings } = await runTask(w, async (lane) => {
      await lane.write('a', 'new');
      await lane.git('stash');
      await lane.write('b', 'new');
      await lane.git('stash');
      await lane.git('stash', 'pop');
    });
    expect(warnings).toEqual([{ code: 'left_in_stash', paths: ['a'] }]);
  });
});

describe('an agent that moves HEAD', () => {
  async function moving(commands: string, { isDirty = true } = {}) {
    const w = await world({ a: 'old' });
    await w.user.git('checkout', '-b', 'other');
    await w.user.write('theirs', '');
    await commitAll(w.user);
    await w.user.git('checkout', 'main');
    if (isDirty) await writing('a', 'untracked')(w.user);
    const task = await runTask(w, async (lane) => {
      for (const command of commands.split('; ')) await lane.git(...command.split(' '));
      await lane.write('own', 'own');
    });
    return { ...task, user: w.user };
  }

  test.each(['checkout other', 'checkout -b fix main', 'reset --hard HEAD~', 'switch --orphan new', 'rebase other'])(
    'is not offered, but kept, after %s',
    async (commands) => {
      const { artifact, warnings, keptAt, user } = await moving(commands);
      expect([artifact, warnings]).toEqual([undefined, [{ code: 'other_commit', paths: [], keptAt }]]);
      expect(await user.git('show', `${keptAt}:own`)).toBe('own');
    },
  );

  test.each(['checkout other; checkout -', 'reset HEAD~; checkout -b fix', 'commit --amend --message=Mine'])(
    'offers just its own change after %s',
    async (commands) => expect(await moving(commands)).toMatchObject({ paths: ['own'], warnings: [] }),
  );

  test('offers its change on a branch that has the same files as its start', async () => {
    expect(await moving('checkout -b fix main', { isDirty: false })).toMatchObject({ paths: ['own'], warnings: [] });
  });
});

describe('a prune during collection', () => {
  /** Lanes whose git prunes the repository just before each of the first `times` runs of `command` on the artifact. */
  async function pruning(w: World, command: string, times: number): Promise<World> {
    const bin = repoAt(tempDir());
    const real = execFileSync('/bin/sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    await bin.write('count', '');
    await bin.write(
      'git',
      `#!/bin/sh
case "$*" in *" ${command} "*) if [ $(wc -l < ${bin.path}/count) -lt ${times} ]; then
  echo >> ${bin.path}/count; env -i ${real} -C ${w.user.path} gc --quiet --prune=now < /dev/null
fi; esac
exec ${real} "$@"`,
    );
    await chmod(join(bin.path, 'git'), 0o755);
    const { gitEnv } = optionsFor({ PATH: `${bin.path}:${process.env.PATH}` });
    return { ...w, lanes: lanesWith({ ...w.options, gitEnv }) };
  }

  async function collecting(command: string, times: number) {
    const w = await world({ a: 'old' });
    const { lane, start } = await startTask(w);
    await lane.write('new/file', 'new');
    const { lanes } = await pruning(w, command, times);
    return { ...w, lane, collected: () => lanes.collect(w.repo, lane.path, { id: 'task', start, base: start }) };
  }

  test.each(['diff-index', 'commit-tree', 'update-ref'])('before %s gives a sound artifact', async (command) => {
    const { user, collected } = await collecting(command, 1);
    expect(await user.git('show', `${(await collected()).artifact?.commit}:new/file`)).toBe('new');
    await user.git('fsck');
  });

  test('that never stops fails it, and leaves the files and no broken ref', async () => {
    const { user, lane, collected } = await collecting('update-ref', 99);
    await expect(collected()).rejects.toThrow();
    expect(await lane.read('new/file')).toBe('new');
    await user.git('fsck');
  });

  test('that took a blob before the ref was set is noticed', async () => {
    const { user, repo, lane, options } = await collecting('none', 0);
    const context = lanesWith(options).context(repo);
    await commitAll(lane);
    const [commit = '', parent, blob = ''] = (await lane.git('rev-parse', 'HEAD', 'HEAD^', 'HEAD:new/file')).split(
      '\n',
    );
    await rm(join(repo.commonDir, 'objects', blob.slice(0, 2), blob.slice(2)));
    await expect(pin(context, 'refs/test/pinned', commit, parent)).rejects.toThrow(blob);
    expect(await user.git('for-each-ref', 'refs/test')).toBe('');
  });

  test('that is still under way cannot take the artifact afterwards', async () => {
    const { user, repo, collected } = await collecting('none', 0);
    await user.write('.git/gc.pid', '1 elsewhere');
    const { artifact } = await collected();
    const blob = await user.git('rev-parse', `${artifact?.commit}:new/file`);
    await rm(join(repo.commonDir, 'objects', blob.slice(0, 2), blob.slice(2)));
    expect(await user.git('show', blob)).toBe('new');
  });
});

describe('a file that keeps changing', () => {
  // Git fails on such a file only now and then. This filter changes the file and fails every time.
  const changeAndFail = 'echo more >> %f; false';

  test('in the checkout costs only itself', async () => {
    const w = await world({ a: 'old' });
    await whenStored(w.user, '*.sqlite', changeAndFail);
    await writing('dev.sqlite', 'new')(w.user);
    const { commit, warnings } = await w.lanes.checkpoint(w.repo, 'one');
    expect(await filesIn(w.user, commit)).toEqual(['a', 'new']);
    expect(warnings).toEqual([{ code: 'unread_in_checkout', paths: ['dev.sqlite'] }]);
  });

  test('in the lane costs only itself, also if it is tracked', async () => {
    const w = await world({ a: 'old', 'dev.sqlite': 'old' });
    const task = await runTask(w, async (lane) => {
      await whenStored(w.user, '*.sqlite', changeAndFail);
      await writing('a', 'dev.sqlite')(lane);
    });
    expect(task).toMatchObject({ paths: ['a'], warnings: [{ code: 'unread_in_lane', paths: ['dev.sqlite'] }] });
  });

  test('is named with a remedy if it is large and untracked', async () => {
    const w = await world({ a: 'old' });
    await w.user.write('still.bin', Buffer.alloc(6e6));
    await w.user.write('dev.sqlite', Buffer.alloc(6e6, 1));
    expect((await w.lanes.checkpoint(w.repo, 'one')).warnings).toEqual([]);
    await w.user.write('dev.sqlite', Buffer.alloc(6e6, 2));
    expect((await w.lanes.checkpoint(w.repo, 'two')).warnings).toEqual([
      { code: 'large_untracked', paths: ['dev.sqlite'] },
    ]);
  });
});

test('a flood of like notes is counted, and pushes out no other', () => {
  const flood = Array.from({ length: 12 }, (_, at): Note => ({ code: 'file_too_large', detail: `${at}.png` }));
  const merged = mergeNotes([...mergeNotes([{ code: 'empty_diff' }, ...flood]), { code: 'empty_diff' }]);
  expect(merged).toEqual([{ code: 'empty_diff' }, ...flood.slice(0, 4), { ...flood[4], more: 7 }]);
  expect(noteOn('not_copied', [...'abcdefg'])).toEqual([{ code: 'not_copied', detail: 'a, b, c, d, e (+2)' }]);
});
