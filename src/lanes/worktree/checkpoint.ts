import { join } from 'node:path';
import { commitOf, commitTree, setRefs, treeOf } from '../../git/commits.ts';
import { fetchBranch, trackedBy } from '../../git/remotes.ts';
import type { Checkpoint } from '../../model/task.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { snapshot } from './snapshot.ts';
import { type LaneWarning, warningsFor } from './warnings.ts';

/** A private commit for a task to start from. `head` is absent in a repository with no commits. */
type Taken = Checkpoint & { warnings: LaneWarning[] };

/** Commits the checkout as it is, without touching its files, index, HEAD or stash. */
export function checkpoint(context: Context, id: string): Promise<Taken> {
  return context.locks.run(context.repo.top, async () => {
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
  });
}

/** A checkpoint from a named ref. A remote-tracking ref is fetched first. */
export async function checkpointRef({ repo, git, layout, locks }: Context, id: string, ref: string): Promise<Taken> {
  const upstream = await trackedBy(git, ref);
  // A fetch fails while the same ref is being fetched, and while a worktree is half registered.
  if (upstream) await locks.run(repo.commonDir, () => fetchBranch(git, upstream));
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`${ref} is not a branch, tag or commit in ${repo.top}`);
  await setRefs(git, [layout.ref('checkpoint', id)], commit);
  return { commit, head: commit, warnings: [] };
}

/** Whether the checkout's files differ from those of every one of these commits. */
export async function differsFrom({ repo, git, layout }: Context, commits: readonly string[]): Promise<boolean> {
  const { tree } = await snapshot(git, layout, { index: join(repo.gitDir, 'index') });
  return !(await Promise.all(commits.map((commit) => treeOf(git, commit)))).includes(tree);
}
