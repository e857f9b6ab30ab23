import { chmod, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { makeRepo, type RepoState, type TestRepo } from '../support/repo.ts';

/** For each path, `link <target>` or `<mode> <bytes>`. */
export type Files = RepoState['files'];

/** A repository's state, with its file names spelled as the product reports them. */
export async function stateOf(repo: TestRepo): Promise<RepoState> {
  const state = await repo.state();
  const files = Object.entries(state.files).map(([name, file]) => [Buffer.from(name, 'latin1').toString(), file]);
  return { ...state, files: Object.fromEntries(files) };
}

export function only(files: Files, isWanted: (path: string) => boolean): Files {
  return Object.fromEntries(Object.entries(files).filter(([path]) => isWanted(path)));
}

export function isIgnored(path: string): boolean {
  return path.includes('.local');
}

export function contentOf(file: string): string {
  return file.slice(file.indexOf(' ') + 1);
}

/** Git knows one bit of a mode, and nothing of ignored files. */
export function asGitSees(files: Files): Files {
  const plain = (file: string): string => file.replace(/^(\d)\d\d /, (_all, owner) => (owner % 2 ? '755 ' : '644 '));
  return Object.fromEntries(
    Object.entries(files).flatMap(([path, file]) => (isIgnored(path) ? [] : [[path, plain(file)]])),
  );
}

export function changedPaths(from: Files, to: Files): string[] {
  return Object.keys({ ...from, ...to })
    .filter((path) => from[path] !== to[path])
    .sort();
}

/** Plain git in a repository of its own, which shares no code and no objects with the lanes. */
export async function makeOracle() {
  const repo = await makeRepo();
  await repo.git('config', 'maintenance.auto', 'false');

  async function stage(files: Files): Promise<void> {
    for (const name of await readdir(repo.path)) {
      if (name !== '.git') await rm(join(repo.path, name), { recursive: true });
    }
    for (const [path, file] of Object.entries(files)) {
      const target = join(repo.path, path);
      await mkdir(dirname(target), { recursive: true });
      if (file.startsWith('link ')) await symlink(contentOf(file), target);
      else {
        await repo.write(path, Buffer.from(contentOf(file), 'latin1'));
        await chmod(target, Number.parseInt(file, 8));
      }
    }
    await repo.git('add', '--all');
  }

  async function treeOf(files: Files): Promise<string> {
    await stage(files);
    return repo.git('write-tree');
  }

  /** Resolves with `undefined` if the two sides conflict. */
  async function merge(base: Files, ours: Files, theirs: Files): Promise<Files | undefined> {
    if (changedPaths(base, ours).length === 0) return theirs;
    for (const files of [base, theirs, ours]) {
      await stage(files);
      await repo.git('commit', '--allow-empty', '--message=Side');
    }
    // A cherry-pick is a three-way merge whose base is the parent of the picked commit.
    const failure = await repo.git('cherry-pick', '--no-commit', 'HEAD~').then(() => undefined, String);
    if (failure) expect(failure).toContain('CONFLICT');
    return failure ? undefined : asGitSees((await stateOf(repo)).files);
  }

  return { treeOf, merge };
}
