import { commitOf, mergeBase } from './commits.ts';
import type { Git } from './git.ts';
import { fetchTip, mainRemote, remotesOf, splitRemote } from './remotes.ts';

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
  if (await isCheckedOut(git, ref)) return false;
  // Unlike `git branch --delete`, this compares and deletes in one step.
  return (await git.attempt(['update-ref', '-d', ref, commit])).code === 0;
}

/** Resolves with `false`, and leaves the branch alone, if it is checked out or no longer at `from`. */
export async function moveBranch(git: Git, name: string, from: string, to: string): Promise<boolean> {
  const ref = `refs/heads/${name}`;
  return !(await isCheckedOut(git, ref)) && (await git.attempt(['update-ref', ref, to, from])).code === 0;
}

/**
 * The branch that a person means by a name. That is the remote's, unless the local branch of that name has commits which
 * the remote lacks. Whether the remote has the branch is left to whoever fetches it.
 */
export async function findBranch(git: Git, name: string): Promise<{ branch: string; remote?: string } | undefined> {
  if ((await git.attempt(['check-ref-format', `refs/heads/${name}`])).code !== 0) return undefined;
  const [remotes, local] = await Promise.all([remotesOf(git), commitOf(git, `refs/heads/${name}`)]);
  const remote = mainRemote(remotes);
  if (!local) return splitRemote(name, remotes) ?? (remote ? { remote, branch: name } : undefined);
  const isShared = remote && (await commitOf(git, `refs/remotes/${remote}/${name}`));
  const tip = isShared ? await fetchTip(git, { remote }, `refs/heads/${name}`) : undefined;
  return tip && (await mergeBase(git, local, tip.commit)) === local ? { remote, branch: name } : { branch: name };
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

async function isCheckedOut(git: Git, ref: string): Promise<boolean> {
  return (await git.records(['worktree', 'list', '--porcelain', '-z'])).includes(`branch ${ref}`);
}
