import { commitTree, treeOf } from '../../git/commits.ts';
import { changes } from '../../git/diff.ts';
import { differingFiles, transplant } from '../../git/merge.ts';
import type { Changes } from '../../model/artifact.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { lastSaved, markSaved, openLane, snapshotLane } from './lane.ts';
import { pin } from './pin.ts';

/** The work that edits are to join. `commit` holds it now, and its whole change is measured against `base`. */
interface Work {
  id: string;
  commit: string;
  base: string;
}

export type HandEdits = { conflicts: string[] } | { changes: Changes; edited: string[] };

/**
 * Merges into some work whatever has changed in an idle lane since it was last saved, and gives the result to `record`.
 * The lane counts as saved only once that resolves with `true`, so a kill in between merges the same edits again.
 */
export function takeHandEdits(
  context: Context,
  top: string,
  work: Work,
  record: (edits: HandEdits) => Promise<boolean>,
): Promise<void> {
  return context.locks.run(top, async () => {
    const { git, layout } = context;
    const saved = await lastSaved(context, top);
    if (!saved) return;
    const { tree: files } = await snapshotLane(context, await openLane(context, top), saved.commit);
    if (files === saved.tree) return;
    const inLane = await commitTree(git, files, saved.commit, 'Edited by hand');
    const { tree, conflicts } = await transplant(git, { base: saved.commit, artifact: inLane }, work.commit);
    if (conflicts.length > 0) return void (await record({ conflicts }));
    if (tree !== (await treeOf(git, work.commit))) {
      // The old commit is the parent, since follow-ups that started from it still name it.
      const commit = await commitTree(git, tree, work.commit, `Artifact ${work.id}, edited by hand`);
      await pin(context, layout.ref('artifact', work.id), commit, work.commit);
      await keepLfs(context, work.id, work.commit, commit);
      const [whole, edited] = await Promise.all([
        changes(git, work.base, commit),
        differingFiles(git, work.commit, tree),
      ]);
      if (!(await record({ changes: { commit, tree, files: whole }, edited }))) return;
    }
    await markSaved(context, top, inLane);
  });
}
