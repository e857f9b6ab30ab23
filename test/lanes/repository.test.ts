import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { defaultBranch } from '../../src/git/branches.ts';
import { mergeBase } from '../../src/git/commits.ts';
import { changes } from '../../src/git/diff.ts';
import { patch } from '../../src/git/patch.ts';
import { checkGit } from '../../src/git/repository.ts';
import { patchText } from '../../src/model/patch.ts';
import { gitEnv, makeRepo, repoAt, tempDir } from '../support/repo.ts';
import { commitAll, diverge, lanesWith, lines, optionsFor, remove, world, worldAround } from './setup.ts';

describe('checkGit', () => {
  async function claiming(version: string): Promise<string> {
    const bin = tempDir();
    await writeFile(join(bin, 'git'), `#!/bin/sh\necho 'git version ${version}'\n`);
    await chmod(join(bin, 'git'), 0o755);
    return checkGit({ PATH: bin });
  }

  test('gives the version', async () => {
    expect(await checkGit(gitEnv)).toMatch(/^\d+\.\d+/);
    expect(await claiming('2.38.0 (Apple Git-1)')).toBe('2.38.0');
    expect(await claiming('3.0.1')).toBe('3.0.1');
  });

  test('refuses an old git, and a missing one', async () => {
    await expect(claiming('2.37.9')).rejects.toThrow('2.38 or newer, and found 2.37.9');
    await expect(checkGit({ PATH: tempDir() })).rejects.toThrow('found none on PATH');
  });
});

describe('locate', () => {
  test('finds a subdirectory of a linked worktree', async () => {
    const { user, lanes } = await world({ 'apps/wéb/a': '' });
    const top = join(tempDir(), 'linked');
    await user.git('worktree', 'add', top);
    expect(await lanes.locate(join(top, 'apps/wéb'))).toEqual({
      top,
      gitDir: join(user.path, '.git/worktrees/linked'),
      commonDir: join(user.path, '.git'),
      prefix: 'apps/wéb',
    });
    expect(await lanes.locate(user.path)).toMatchObject({ prefix: '' });
  });

  test('finds nothing in a plain folder, whatever GIT_DIR was inherited', async () => {
    const other = await makeRepo({ a: '' });
    expect(await lanesWith(optionsFor({ GIT_DIR: join(other.path, '.git') })).locate(tempDir())).toBeUndefined();
  });

  test('never takes an unusable repository for a plain folder', async () => {
    const { user, lanes } = await world({ '.gitignore': 'scratch\n' });
    const bare = repoAt(tempDir());
    await bare.git('init', '--bare');
    await expect(lanes.locate(bare.path)).rejects.toThrow('it is bare');
    await expect(lanes.locate(join(user.path, 'missing'))).rejects.toThrow('is not a folder');

    await user.write('scratch/a', '');
    await expect(lanes.locate(join(user.path, 'scratch'))).rejects.toThrow('ignores this folder');

    const stranger = lanesWith(optionsFor({ GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' }));
    await expect(stranger.locate(user.path)).rejects.toThrow(/^[^\n]*dubious ownership[^\n]*$/);

    await remove(user, '.git/HEAD');
    await expect(lanes.locate(user.path)).rejects.toThrow('damaged');
  });

  test('accepts a folder that an allow-list ignore file lets in', async () => {
    const { user, lanes } = await world({ '.gitignore': '/*\n!/app\n', 'app/a': '' });
    expect(await lanes.locate(join(user.path, 'app'))).toMatchObject({ prefix: 'app' });
  });
});

describe('history', () => {
  test('changes and patch describe edits, renames and binaries', async () => {
    const { user, lanes, repo } = await world({ 'old name': lines(), 'é\t.txt': 'a\nb\n' });
    await user.git('config', 'diff.noprefix', 'true');
    await user.git('mv', 'old name', 'new name');
    await user.write('é\t.txt', 'a\nç\nd\n');
    await user.write('image', Buffer.from([0, 1, 2]));
    await commitAll(user);
    expect(await changes(lanes.git(repo), 'HEAD~', 'HEAD')).toEqual([
      { path: 'image', added: 0, removed: 0 },
      { path: 'new name', added: 0, removed: 0 },
      { path: 'é\t.txt', added: 2, removed: 1 },
    ]);
    const text = patchText(await patch(lanes.git(repo), 'HEAD~', 'HEAD'));
    expect(text).toContain('diff --git a/old name b/new name');
    expect(text).toMatch(/-b\n\+ç\n\+d\n$/);
    expect(patchText(await patch(lanes.git(repo), undefined, 'HEAD~'))).toContain('+line 20\n');
  });

  test('mergeBase tells unrelated commits from unknown ones', async () => {
    const { user, lanes, repo } = await world({ a: '' });
    const root = await user.git('rev-parse', 'HEAD');
    await diverge(user, 'a');
    const orphan = await user.git('commit-tree', '-m', 'Orphan', 'HEAD^{tree}');
    expect(await mergeBase(lanes.git(repo), 'main', 'other')).toBe(root);
    expect(await mergeBase(lanes.git(repo), 'main', orphan)).toBeUndefined();
    await expect(mergeBase(lanes.git(repo), 'main', 'nonsense')).rejects.toThrow('nonsense');
  });

  test('defaultBranch prefers what the remote declares', async () => {
    const { user, lanes, repo } = await world({ a: '' });
    expect(await defaultBranch(lanes.git(repo))).toBe('main');
    await user.git('branch', '--move', 'trunk');
    expect(await defaultBranch(lanes.git(repo))).toBeUndefined();
    const clone = repoAt(tempDir());
    await clone.git('clone', user.path, '.');
    expect(await defaultBranch(lanes.git((await worldAround(clone)).repo))).toBe('origin/trunk');
  });
});
