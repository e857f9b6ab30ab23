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

/** Points all of the refs at `commit`, or none of them. */
export async function setRefs(git: Git, refs: readonly string[], commit: string): Promise<void> {
  const commands = refs.flatMap((ref) => [`update ${ref}`, commit, '']);
  await git.run(['update-ref', '-z', '--stdin'], commands);
}

export async function deleteRefs(git: Git, refs: readonly string[]): Promise<void> {
  const commands = refs.flatMap((ref) => [`delete ${ref}`, '']);
  await git.run(['update-ref', '-z', '--stdin'], commands);
}

export function mergeBase(git: Git, a: string, b: string): Promise<string | undefined> {
  return git.lineIfAny(['merge-base', '--end-of-options', a, b]);
}

/** Commits under the user's identity, and signs if they sign. `commit-tree` by itself ignores `commit.gpgsign`. */
export async function commitAsUser(git: Git, tree: string, parent: string | undefined, message: string) {
  const signs = (await git.line(['config', '--type=bool', '--default=false', 'commit.gpgsign'])) === 'true';
  const args = ['commit-tree', ...(signs ? ['-S'] : []), ...(parent ? ['-p', parent] : []), tree];
  const { code, stdout, stderr } = await git.attempt(['-c', 'user.useConfigOnly=true', ...args], Buffer.from(message));
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}
