import { basename } from 'node:path';
import { commitOf, commitTree, mergeBase, setRefs, treeOf } from '../../git/commits.ts';
import { changes } from '../../git/diff.ts';
import { exists } from '../../git/paths.ts';
import type { Changes } from '../../model/artifact.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { headOf, type Lane, lastSaved, openLane, snapshotLane } from './lane.ts';
import { type LaneWarning, warningsFor } from './warnings.ts';

interface CollectRequest {
  id: string;
  /** The commit that the lane was prepared at. */
  start: string;
  /** The commit that the whole change is measured against. For a follow-up it is older than `start`. */
  base: string;
}

export interface Collected {
  artifact?: Changes;
  warnings: LaneWarning[];
  /** Where the changes that no commit can hold will be once the lane is reused or removed. */
  movesTo?: string;
}

/** Commits the lane's files and leaves them as they are. Wherever HEAD is, the artifact is one commit on top of `start`. */
export function collect(context: Context, top: string, { id, start, base }: CollectRequest): Promise<Collected> {
  return context.locks.run(top, async () => {
    const { git, layout, records } = context;
    const ref = layout.ref('artifact', id);
    if (!(await exists(top))) {
      const earlier = await commitOf(git, ref);
      if (!earlier) throw new Error(`The lane at ${top} is gone, so its changes cannot be collected`);
      const [tree, files] = await Promise.all([treeOf(git, earlier), changes(git, base, earlier)]);
      return { artifact: { commit: earlier, tree, files }, warnings: [] };
    }

    const lane = await openLane(context, top);
    const [current, startTree] = await Promise.all([snapshotLane(context, lane, start), treeOf(git, start)]);
    const warnings = await warningsFor(lane.git, lane.gitDir, current, await records.inventoryOf(top));
    const hasNestedChanges = warnings.some(({ code }) => code === 'nested_repository' || code === 'submodule_changes');
    // A store that fails must not cost the artifact. The nested changes are still moved aside, under another name.
    const isPromised =
      hasNestedChanges &&
      (await records.updateInventory(top, { asideAs: id }).then(
        () => true,
        () => false,
      ));
    const kept = isPromised ? { movesTo: await layout.folder('rescued', id) } : {};
    if (await hasLeftHistory(lane, start)) warnings.push({ code: 'history_moved', paths: [] });
    await releaseBranch(lane);
    if (current.tree === startTree) return { warnings, ...kept };

    const commit = await commitTree(git, current.tree, start, `Artifact ${id}`);
    const [files] = await Promise.all([
      changes(git, base, commit),
      setRefs(git, [ref, layout.ref('lane', basename(top))], commit),
      keepLfs(context, id, start, commit),
    ]);
    return { artifact: { commit, tree: current.tree, files }, warnings, ...kept };
  });
}

/** Saves what a command such as `verify` has left in a lane, so that the next task does not report it as lost work. */
export function saveLeftovers(context: Context, top: string, id: string): Promise<void> {
  return context.locks.run(top, async () => {
    const { git, layout } = context;
    const saved = await lastSaved(context, top);
    const { tree } = await snapshotLane(context, await openLane(context, top), saved?.commit);
    if (tree === saved?.tree) return;
    const commit = await commitTree(git, tree, saved?.commit, `Left over from ${id}`);
    await setRefs(git, [layout.ref('leftover', id), layout.ref('lane', basename(top))], commit);
  });
}

/** After a switch to an older branch, the artifact would quietly revert the commits in between. */
async function hasLeftHistory(lane: Lane, start: string): Promise<boolean> {
  if (!lane.gitDir || lane.detachedAt === start) return false;
  const head = await headOf(lane);
  return !head || (await mergeBase(lane.git, start, head)) !== start;
}

/** Git would not let the user check out a branch that an idle lane is on. Detaching HEAD is allowed to fail. */
async function releaseBranch({ git, gitDir, detachedAt }: Lane): Promise<void> {
  if (gitDir && !detachedAt) await git.attempt(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
}
