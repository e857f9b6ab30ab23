import { compareTrees, indexInfo } from '../../git/diff.ts';
import type { Context } from '../lanes.ts';
import { saveLeftovers } from '../worktree/collect.ts';
import { lastSaved, markSaved, openLane } from '../worktree/lane.ts';
import { removeFiles } from './copy.ts';

/**
 * Saves what a check wrote in a lane, and takes it out again. A check that fixes what it finds would otherwise pass the
 * second time, on files that the artifact lacks. Ignored files stay.
 */
export async function undoCheck(context: Context, top: string, id: string): Promise<void> {
  const before = await lastSaved(context, top);
  await saveLeftovers(context, top, id);
  const after = await lastSaved(context, top);
  if (!before || !after || before.tree === after.tree) return;
  await context.locks.run(top, async () => {
    const changes = await compareTrees(context.git, before.tree, after.tree);
    const added = changes.filter(({ from }) => !from).map(({ path }) => path);
    await removeFiles(top, added);
    const lane = await openLane(context, top);
    await context.layout.withTempIndex(lane.git, indexInfo(changes, 'from'), (git) =>
      git.run(['checkout-index', '-a', '--force']),
    );
    await markSaved(context, top, before.commit);
  });
}
