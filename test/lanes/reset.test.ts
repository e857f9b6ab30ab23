import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reviewSharedSettings, sharedSettings } from '../../src/lanes/worktree/git-settings.ts';
import { UnusableLane } from '../../src/lanes/worktree/prepare.ts';
import { loseWorkingFolder } from '../support/lost-folder.ts';
import { gitEnv, type TestRepo } from '../support/repo.ts';
import { dropRoot } from '../support/unprivileged.ts';
import { modeOf, startTask, world } from './setup.ts';

dropRoot();

const FILES = { a: 'one', 'src/b': 'two', 'docs/c': 'three', '.gitignore': 'deps\n' };
const OWN_CONFIG = 'git config extensions.worktreeConfig true && git config --worktree';

function sh({ path }: TestRepo, script: string): string {
  return execFileSync('/bin/sh', ['-ec', script], { cwd: path, env: gitEnv, encoding: 'utf8', stdio: 'pipe' });
}

test.each([
  'chmod 555 src new',
  'chmod 000 src/b src new/work new .',
  'git sparse-checkout set src new',
  `${OWN_CONFIG} core.autocrlf true`,
  `${OWN_CONFIG} core.bare true`,
  `${OWN_CONFIG} core.worktree "$PWD/src"`,
  'echo "gitdir: nowhere" > .git',
  'cd "$(git rev-parse --git-dir)"; touch index.lock ORIG_HEAD.lock logs/HEAD.lock',
])('a lane is wholly reset, and its work kept, after: %s', async (harm) => {
  const w = await world(FILES);
  const { lane, start } = await startTask(w);
  sh(lane, `mkdir new; echo unsaved > new/work; ${harm}`);

  const { rescued } = await w.lanes.prepare(w.repo, 'thread', start);

  expect(await w.user.git('show', `${rescued}:new/work`)).toBe('unsaved');
  expect(sh(lane, 'ls; cat a src/b docs/c; test -w src/b')).toBe('a\ndocs\nsrc\nonetwothree');
  expect(sh(lane, 'touch src/x; git status --porcelain; git config --get-regexp "autocrlf|sparse" || true')).toBe(
    '?? src/x\n',
  );
  expect(sh(lane, 'find "$(git rev-parse --git-dir)" -name "*.lock"')).toBe('');
});

test('ignored folders stay and become writable, and nothing outside the lane is touched', async () => {
  const w = await world(FILES);
  const { lane, start } = await startTask(w);
  sh(w.user, 'chmod 444 a; chmod 555 docs');
  sh(
    lane,
    `mkdir -p deps/x; ln ${w.user.path}/a deps/x; ln -s ${w.user.path}/docs deps; chmod 000 deps/x; chmod 555 deps`,
  );

  expect(await w.lanes.prepare(w.repo, 'thread', start)).toMatchObject({ fresh: false });

  expect(sh(lane, 'touch deps/y deps/x/y; cat deps/x/a')).toBe('one');
  expect([await modeOf(w.user, 'a'), await modeOf(w.user, 'docs')]).toEqual([0o444, 0o555]);
  sh(w.user, 'chmod 755 docs');
});

test('closed folders are opened even if the folder that the bot was started in is gone', async () => {
  const w = await world(FILES);
  const { lane, start } = await startTask(w);
  sh(lane, 'mkdir new; echo unsaved > new/work; chmod 000 new');
  loseWorkingFolder();
  const { rescued } = await w.lanes.prepare(w.repo, 'thread', start);
  expect(await w.user.git('show', `${rescued}:new/work`)).toBe('unsaved');
});

test('a lane with closed folders is saved and removed', async () => {
  const w = await world(FILES);
  const { lane } = await startTask(w);
  sh(lane, 'mkdir -p new deps/x; echo unsaved > new/work; chmod 000 new; chmod 555 deps src');
  const { rescued } = await w.lanes.remove(w.repo, lane.path);
  expect([await w.user.git('show', `${rescued}:new/work`), existsSync(lane.path)]).toEqual(['unsaved', false]);
});

test('a lane that cannot be cleared is given up, and another works', async () => {
  const w = await world(FILES);
  const { lane, start } = await startTask(w);
  const gitDir = await lane.git('rev-parse', '--git-dir');
  sh(lane, `echo unsaved > work; chmod 555 ${gitDir}`);

  await expect(w.lanes.prepare(w.repo, 'thread', start)).rejects.toThrow(UnusableLane);

  const rescued = await w.user.git('for-each-ref', '--format=%(refname)', 'refs/threadlane/test/rescued');
  expect(await w.user.git('show', `${rescued}:work`)).toBe('unsaved');
  expect(await w.lanes.prepare(w.repo, 'other', start)).toMatchObject({ fresh: true });
  sh(w.user, `chmod 755 ${gitDir}`);
});

test('the lane of a sparse checkout is reused', async () => {
  const w = await world(FILES);
  await w.user.git('sparse-checkout', 'set', 'src');
  const { start } = await startTask(w);
  expect(await w.lanes.prepare(w.repo, 'thread', start)).toMatchObject({ fresh: false });
});

test('changed shared settings are named, and those that break the checkout are put back', async () => {
  const w = await world(FILES);
  const { lane } = await startTask(w);
  const context = w.lanes.context(w.repo);
  const before = await sharedSettings(context);
  expect(await reviewSharedSettings(context, before)).toEqual([]);
  sh(lane, `echo x >> ${w.repo.commonDir}/info/exclude; git config user.name Agent; git config branch.x.remote origin`);
  sh(lane, 'git config core.worktree "$PWD"; git config core.bare true');

  expect(await reviewSharedSettings(context, before)).toEqual([
    'core.bare',
    'core.worktree',
    'user.name',
    'info/exclude',
  ]);
  expect(await w.lanes.locate(w.user.path)).toEqual(w.repo);
});
