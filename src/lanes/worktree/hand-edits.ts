import { commitTree, treeOf } from '../../git/commits.ts';
import { changes } from '../../git/diff.ts';
import { differingFiles, transplant } from '../../git/merge.ts';
import type { Changes } from '../../model/artifact.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { lastSaved, markSaved, openLane, snapshotLane } from './lane.ts';
import { pin } from './pin.ts';

/** Work that edits are to join. `commit` holds it now, and its whole change is measured against `base`. */
export interface Work {
  id: string;
  commit: string;
  base: string;
  /** Stores what came of the edits. Resolves with `false` if the work can no longer take them. */
  record(edits: HandEdits): Promise<boolean>;
}

export type HandEdits = { conflicts: string[] } | { changes: Changes; edited: string[] };

/**
 * Merges into each work whatever has changed in an idle lane since it was last saved. The lane counts as saved only once
 * all of them have recorded that, so a kill in between merges the same edits again.
 */
export function takeHandEdits(context: Context, top: string, works: readonly Work[]): Promise<void> {
  return context.locks.run(top, async () => {
    const saved = await lastSaved(context, top);
    if (!saved) return;
    const { tree: files } = await snapshotLane(context, await openLane(context, top), saved.commit);
    if (files === saved.tree) return;
    const inLane = await commitTree(context.git, files, saved.commit, 'Edited by hand');
    const taken: boolean[] = [];
    for (const work of works) taken.push(await mergeInto(context, work, { base: saved.commit, artifact: inLane }));
    if (taken.every(Boolean)) await markSaved(context, top, inLane);
  });
}

/** Resolves with whether the work now has the edits. */
async function mergeInto(context: Context, work: Work, edits: { base: string; artifact: string }): Promise<boolean> {
  const { git, layout } = context;
  const { tree, conflicts } = await transplant(git, edits, work.commit);
  if (conflicts.length > 0) return work.record({ conflicts }).then(() => false);
  if (tree === (await treeOf(git, work.commit))) return true;
  // The old commit is the parent, since follow-ups that started from it still name it.
  const commit = await commitTree(git, tree, work.commit, `Artifact ${work.id}, edited by hand`);
  await pin(context, layout.ref('artifact', work.id), commit, work.commit);
  await keepLfs(context, work.id, work.commit, commit);
  const [files, edited] = await Promise.all([changes(git, work.base, commit), differingFiles(git, work.commit, tree)]);
  return work.record({ changes: { commit, tree, files }, edited });
}
