import { basename } from 'node:path';
import { commitOf, commitTree, setRefs, treeOf } from '../../git/commits.ts';
import { changes, compareTrees, indexInfo, isGitlink } from '../../git/diff.ts';
import { exists, readable } from '../../git/paths.ts';
import type { Changes } from '../../model/artifact.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { baselineOf } from './baseline.ts';
import { headOf, type Lane, lastSaved, markSaved, openLane, snapshotLane } from './lane.ts';
import { keepLeftCommits } from './left-commits.ts';
import { keepLeftOut } from './left-out.ts';
import { restsOnAnotherCommit } from './moved-head.ts';
import { linksIntoLanes, worktreesBeside } from './outside.ts';
import { pin, retryIfPruned } from './pin.ts';
import { commitsMade } from './reflog.ts';
import { followCaseRenames, type Snapshot } from './snapshot.ts';
import { accountForStash } from './stash.ts';
import { type LaneWarning, warningsFor } from './warnings.ts';

interface CollectRequest {
  id: string;
  /** The commit that the lane was prepared at. */
  start: string;
  /** The commit that the whole change is measured against. For a follow-up it is older than `start`. */
  base: string;
  /** For a Resolve: the merge that the lane was put at, on top of `start`. */
  merged?: string;
  /** The task was not to write, so its changes are kept but not offered. */
  isReadonly?: boolean;
}

export interface Collected {
  artifact?: Changes;
  warnings: LaneWarning[];
  /** Where the changes that no commit can hold will be once the lane is reused or removed. */
  movesTo?: string;
}

/** The lane's files, and what has become of them in git. */
interface Saved {
  files: Snapshot;
  artifact?: Changes;
  warnings: LaneWarning[];
}

/** The lane was deleted before anything was collected from it. */
export class LaneGone extends Error {}

/**
 * Commits the lane's files and leaves them as they are. The artifact is one commit on top of `start`. Whatever the task
 * did that the artifact lacks is named in a warning, and kept where it outlives the lane.
 */
export function collect(context: Context, top: string, request: CollectRequest): Promise<Collected> {
  return context.locks.run(top, async () => {
    const { id, start, merged } = request;
    if (!(await exists(top))) return collectedEarlier(context, top, request);

    const [lane, inventory] = await Promise.all([openLane(context, top), context.records.inventoryOf(top)]);
    const baseline = await baselineOf(lane, id);
    const { files, artifact, ...saved } = await retryIfPruned(context, () => save(context, lane, request));
    const made = await commitsMade(lane, merged ?? start);
    const own = [merged ?? start, ...made.flatMap(({ commits }) => commits)];
    const changed = artifact?.files ?? [];
    const found = await Promise.all([
      warningsFor(lane.git, lane.gitDir, files, inventory, 'left_mid_operation'),
      keepLeftOut(context, lane, { id, files, inventory, hasArtifact: artifact !== undefined, since: baseline?.time }),
      baseline ? accountForStash(context, baseline.stash, { own, files: changed }) : [],
      keepLeftCommits(context, made, { id, tree: files.tree }),
      linksIntoLanes(top, changed),
      baseline ? worktreesBeside(context, top, baseline.time) : [],
    ]);
    const warnings = [...saved.warnings, ...found.flat()];
    const hasNestedChanges = warnings.some(({ code }) => code === 'nested_repository' || code === 'submodule_changes');
    const movesTo = hasNestedChanges ? await reserveAside(context, top, id) : undefined;
    await releaseBranch(lane);
    // Otherwise the lane's next checkout would leave such a rename on disk. A locked index must not cost the artifact.
    if (lane.gitDir) await followCaseRenames(lane.git).catch(() => {});
    return { ...(artifact && { artifact }), warnings, ...(movesTo && { movesTo }) };
  });
}

async function collectedEarlier(
  { git, layout }: Context,
  top: string,
  { id, base }: CollectRequest,
): Promise<Collected> {
  const commit = await commitOf(git, layout.ref('artifact', id));
  if (!commit) throw new LaneGone(`The lane at ${top} is gone, so its changes cannot be collected`);
  const [tree, files] = await Promise.all([treeOf(git, commit), changes(git, base, commit)]);
  return { artifact: { commit, tree, files }, warnings: [] };
}

/** Makes the artifact of what can be delivered. If that is not everything, a `rescued` ref gets the whole. */
async function save(
  context: Context,
  lane: Lane,
  { id, start, base, merged, isReadonly }: CollectRequest,
): Promise<Saved> {
  const { git, layout } = context;
  const [files, startTree] = await Promise.all([
    snapshotLane(context, lane, start, { strict: false, listIgnored: true }),
    treeOf(git, start),
  ]);
  if (files.tree === startTree) return { files, warnings: [] };

  const commitAs = async (ref: string, tree: string, parent: string | undefined, message: string): Promise<string> => {
    const commit = await commitTree(git, tree, parent, message);
    await pin(context, ref, commit, parent);
    await keepLfs(context, id, start, commit);
    return commit;
  };
  const keepWhole = async (code: LaneWarning['code'], paths: string[]): Promise<LaneWarning[]> => {
    const keptAt = layout.ref('rescued', id);
    // With HEAD as the parent, commits made in the lane are kept too.
    const commit = await commitAs(keptAt, files.tree, (await headOf(lane)) ?? start, `Not offered from ${id}`);
    await markSaved(context, lane.top, commit);
    return [{ code, paths, keptAt }];
  };
  if (await restsOnAnotherCommit(lane, merged ?? start, files.tree))
    return { files, warnings: await keepWhole('other_commit', []) };
  if (isReadonly) {
    const written = (await changes(git, start, files.tree)).map(({ path }) => path);
    return { files, warnings: await keepWhole('readonly_wrote', written) };
  }

  const { tree, submodules } = await withoutSubmoduleMoves(context, start, files.tree);
  const warnings = submodules.length > 0 ? await keepWhole('submodule_moved', submodules) : [];
  if (tree === startTree) return { files, warnings };
  const commit = await commitAs(layout.ref('artifact', id), tree, start, `Artifact ${id}`);
  const [changed] = await Promise.all([
    changes(git, base, commit),
    tree === files.tree && markSaved(context, lane.top, commit),
  ]);
  return { files, artifact: { commit, tree, files: changed }, warnings };
}

/** Integrate cannot add, remove or move a submodule, so this puts each back as `start` has it. */
async function withoutSubmoduleMoves({ git, layout }: Context, start: string, tree: string) {
  const differences = await compareTrees(git, start, tree);
  const moved = differences.filter(isGitlink);
  if (moved.length === 0) return { tree, submodules: [] };
  // `.gitmodules` must go on describing the submodules that there are.
  const isListChanged = moved.some(({ from, to }) => from?.mode !== to?.mode);
  const reverted = [...moved, ...differences.filter(({ path }) => isListChanged && path === '.gitmodules')];
  const rest = await layout.withTempIndex(git, [], async (index) => {
    await index.run(['read-tree', tree]);
    await index.run(
      ['update-index', '--force-remove', '-z', '--stdin'],
      reverted.map(({ path }) => path),
    );
    await index.run(['update-index', '-z', '--index-info'], indexInfo(reverted, 'from'));
    return index.line(['write-tree']);
  });
  return { tree: rest, submodules: moved.map(({ path }) => readable(path)) };
}

/** A store that fails must not cost the artifact. The nested changes are then still moved aside, under another name. */
function reserveAside({ layout, records }: Context, top: string, id: string): Promise<string | undefined> {
  return records.updateInventory(top, { asideAs: id }).then(
    () => layout.folder('rescued', id),
    () => undefined,
  );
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

/** Git would not let the user check out a branch that an idle lane is on. Detaching HEAD is allowed to fail. */
async function releaseBranch({ git, gitDir, detachedAt }: Lane): Promise<void> {
  if (gitDir && !detachedAt) await git.attempt(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
}
