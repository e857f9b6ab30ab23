import type { Git } from './git.ts';

export function commitOf(git: Git, revision: string): Promise<string | undefined> {
  return git.lineIfAny(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.line(['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`]);
}

export function commitTree(git: Git, tree: string, parent: string | undefined, message: string): Promise<string> {
  return git.line(['commit-tree', '--no-gpg-sign', ...(parent ? ['-p', parent] : []), '-m', message, tree]);
}

export async function setRef(git: Git, ref: string, commit: string): Promise<void> {
  await git.run(['update-ref', ref, commit]);
}

export async function setRefs(git: Git, refs: readonly string[], commit: string): Promise<void> {
  await git.run(
    ['update-ref', '-z', '--stdin'],
    refs.flatMap((ref) => [`update ${ref}`, commit, '']),
  );
}

export async function deleteRefs(git: Git, refs: readonly string[]): Promise<void> {
  await git.run(
    ['update-ref', '-z', '--stdin'],
    refs.flatMap((ref) => [`delete ${ref}`, '']),
  );
}

export function mergeBase(git: Git, a: string, b: string): Promise<string | undefined> {
  return git.lineIfAny(['merge-base', '--end-of-options', a, b]);
}

export async function defaultBranch(git: Git): Promise<string | undefined> {
  const declared = await git.lineIfAny(['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  for (const ref of [declared, 'origin/main', 'origin/master', 'main', 'master']) {
    if (ref && (await commitOf(git, ref))) return ref;
  }
  return undefined;
}
