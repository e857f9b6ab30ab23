import { join } from 'node:path';
import { commitOf, commitTree, setRefs } from '../../git/commits.ts';
import { fetchBranch, trackedBy } from '../../git/remotes.ts';
import { keepLfs } from '../lfs.ts';
import type { Checkpoint, Context } from '../types.ts';
import { snapshot } from './snapshot.ts';
import { warningsFor } from './warnings.ts';

export async function checkpoint(context: Context, id: string): Promise<Checkpoint> {
  const { repo, git, layout, records } = context;
  // The checkout may itself be a lane.
  const inventory = await records.inventoryOf(repo.top);
  const [files, head] = await Promise.all([
    snapshot(git, layout, { index: join(repo.gitDir, 'index'), ...inventory }),
    commitOf(git, 'HEAD'),
  ]);
  const commit = await commitTree(git, files.tree, head, `Checkpoint ${id}`);
  const [warnings] = await Promise.all([
    warningsFor(git, repo.gitDir, files, inventory),
    setRefs(git, [layout.ref('checkpoint', id)], commit),
    keepLfs(context, id, head, commit),
  ]);
  return { commit, head, warnings };
}

export async function checkpointRef(
  { repo, git, layout, locks }: Context,
  id: string,
  ref: string,
): Promise<Checkpoint> {
  const upstream = await trackedBy(git, ref);
  // A fetch fails while the same ref is being fetched, and while a worktree is half registered.
  if (upstream) await locks.run(repo.commonDir, () => fetchBranch(git, upstream));
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`${ref} is not a branch, tag or commit in ${repo.top}`);
  await setRefs(git, [layout.ref('checkpoint', id)], commit);
  return { commit, head: commit, warnings: [] };
}
