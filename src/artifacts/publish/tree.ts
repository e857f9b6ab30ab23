import { mergeBase } from '../../git/commits.ts';
import { compareTrees, sourcesOf } from '../../git/diff.ts';
import type { Git } from '../../git/git.ts';
import { type Change, transplant } from '../../git/merge.ts';
import { readable } from '../../git/paths.ts';
import type { IntegrationFailure } from '../../model/artifact.ts';
import type { TaskWithArtifact } from '../../model/task.ts';

/** The tree of `onto` with only the agent's change added, or the reason why there can be none. */
export async function treeToDeliver(
  git: Git,
  task: TaskWithArtifact,
  onto: string | undefined,
): Promise<string | IntegrationFailure> {
  const change = await undeliveredChange(git, task, onto);
  const { tree, isNew, conflicts } = await transplant(git, change, onto);
  // What came from a remote holds nothing private, even after someone has rewritten that branch.
  const isShared = task.origin.checkpoint.destination?.remote !== undefined;
  const unshared = isShared ? new Set<string>() : await unsharedFiles(git, change.base, onto);
  const touched = unshared.size > 0 ? [...conflicts, ...(await sourcesOf(git, change.base, change.artifact))] : [];
  const exposed = [...new Set(touched.filter((path) => unshared.has(path)))];
  if (exposed.length > 0) return { code: 'off_branch', files: exposed };
  if (conflicts.length > 0) return { code: 'conflict', files: conflicts, onto };
  return isNew ? tree : { code: 'already_there', files: [] };
}

/** The whole change of a task and its ancestors, less any earlier part of it that `onto` has by now. */
export async function undeliveredChange(
  git: Git,
  { origin, artifact }: TaskWithArtifact,
  onto?: string,
): Promise<Change> {
  const whole = { base: origin.checkpoint.commit, artifact: artifact.commit };
  for (const { commit } of origin.ancestors) {
    const { isNew, conflicts } = await transplant(git, { ...whole, artifact: commit }, onto);
    if (!isNew && conflicts.length === 0) return { ...whole, base: commit };
  }
  return whole;
}

/** The files in which a checkpoint holds uncommitted or unpushed work that `onto` does not have. */
async function unsharedFiles(git: Git, checkpoint: string, onto: string | undefined): Promise<Set<string>> {
  const fork = (onto && (await mergeBase(git, onto, checkpoint))) || (await git.line(['mktree']));
  const changedSince = async (from: string): Promise<string[]> =>
    (await compareTrees(git, from, checkpoint)).map(({ path }) => readable(path));
  const sinceOnto = new Set(await changedSince(onto ?? fork));
  return new Set((await changedSince(fork)).filter((path) => sinceOnto.has(path)));
}
