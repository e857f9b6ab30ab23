import { commitOf, commitTree, mergeBase, setRef, treeOf } from './commits.ts';
import type { Context } from './context.ts';
import { changes } from './diff.ts';
import type { Git } from './git.ts';
import { headOf, type Lane, lastSaved, markSaved, openLane, snapshotLane } from './lane.ts';
import { exists } from './paths.ts';
import type { Collected, CollectRequest } from './types.ts';
import { warningsFor } from './warnings.ts';

/** Only the lane's files count. Whatever the agent did to HEAD, the artifact is one commit on top of `start`. */
export async function collect(context: Context, top: string, { id, start, base }: CollectRequest): Promise<Collected> {
  const { git, layout } = context;
  const ref = layout.ref('artifact', id);
  if (!(await exists(top))) {
    const earlier = await commitOf(git, ref);
    if (!earlier) throw new Error(`The lane at ${top} is gone, so its changes cannot be collected`);
    return { artifact: await describe(git, earlier, base), warnings: [] };
  }

  const lane = await openLane(context, top);
  const taken = await snapshotLane(context, lane, start);
  const warnings = await warningsFor(lane.git, lane.gitDir, taken);
  if (await leftHistory(lane, start)) warnings.push({ code: 'history_moved', paths: [] });
  await releaseBranch(lane);
  if (taken.tree === (await treeOf(git, start))) return { warnings };

  const commit = await commitTree(git, taken.tree, start, `Artifact ${id}`);
  await setRef(git, ref, commit);
  await markSaved(context, top, commit);
  return { artifact: await describe(git, commit, base), warnings };
}

/** Saves what a command such as `verify` has left in a lane, so that the next task does not report it as lost work. */
export async function sweep(context: Context, top: string, id: string): Promise<void> {
  const { git, layout } = context;
  const saved = await lastSaved(context, top);
  const { tree } = await snapshotLane(context, await openLane(context, top), saved);
  if (saved && tree === (await treeOf(git, saved))) return;
  const commit = await commitTree(git, tree, saved, `Left over from ${id}`);
  await setRef(git, layout.ref('leftover', id), commit);
  await markSaved(context, top, commit);
}

async function describe(git: Git, commit: string, base: string): Promise<Collected['artifact']> {
  const [tree, files] = await Promise.all([treeOf(git, commit), changes(git, base, commit)]);
  return { commit, tree, files };
}

/** After a switch to an older branch, the artifact would quietly revert the commits in between. */
async function leftHistory(lane: Lane, start: string): Promise<boolean> {
  if (!lane.gitDir) return false;
  const head = await headOf(lane);
  return !head || (await mergeBase(lane.git, start, head)) !== start;
}

/** Git would not let the user check out a branch that an idle lane is on. This is a courtesy, and may fail. */
async function releaseBranch({ git, gitDir }: Lane): Promise<void> {
  if (gitDir) await git.attempt(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
}
