import { commitOf } from './commits.ts';
import type { Git } from './git.ts';

/** Resolves with `false` if the name is taken by another commit. It never moves a branch. */
export async function createBranch(git: Git, name: string, commit: string): Promise<boolean> {
  const existing = await commitOf(git, `refs/heads/${name}`);
  if (!existing) await git.porcelain((repo) => repo.branch(['--no-track', '--', name, commit]));
  return !existing || existing === commit;
}

/** Resolves with `false`, and keeps the branch, if it is checked out or no longer at `commit`. */
export async function deleteBranch(git: Git, name: string, commit: string): Promise<boolean> {
  const ref = `refs/heads/${name}`;
  if (!(await commitOf(git, ref))) return true;
  if ((await git.records(['worktree', 'list', '--porcelain', '-z'])).includes(`branch ${ref}`)) return false;
  // Unlike `git branch --delete`, this compares and deletes in one step.
  return (await git.attempt(['update-ref', '-d', ref, commit])).code === 0;
}

/** A short name such as `origin/main`. */
export async function defaultBranch(git: Git): Promise<string | undefined> {
  const declared = await git.lineIfAny(['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  for (const ref of [declared, 'origin/main', 'origin/master', 'main', 'master']) {
    if (ref && (await commitOf(git, ref))) return ref;
  }
  return undefined;
}

/** The branch that is checked out, or `HEAD` if none is. */
export async function currentBranch(git: Git): Promise<string> {
  const ref = await git.lineIfAny(['symbolic-ref', '--quiet', 'HEAD']);
  return ref?.replace(/^refs\/heads\//, '') ?? 'HEAD';
}
