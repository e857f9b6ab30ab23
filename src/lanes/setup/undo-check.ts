import { compareTrees, indexInfo, isGitlink } from '../../git/diff.ts';
import type { Context } from '../lanes.ts';
import { saveLeftovers } from '../worktree/collect.ts';
import { lastSaved, markSaved, openLane } from '../worktree/lane.ts';
import { removeFiles } from './copy.ts';

/**
 * Saves what a check wrote in a lane, and takes it out again. A check that fixes what it finds would otherwise pass the
 * second time, on files that the artifact lacks.
 */
export async function undoCheck(context: Context, top: string, id: string): Promise<void> {
  const before = await lastSaved(context, top);
  if (before) await showFiles(context, top, id, before.commit);
}

/** Saves a lane's files, and makes them those of `commit`. Ignored files, submodules and HEAD stay as they are. */
export async function showFiles(context: Context, top: string, id: string, commit: string): Promise<void> {
  await saveLeftovers(context, top, id);
  await context.locks.run(top, async () => {
    const now = await lastSaved(context, top);
    const changes = now ? (await compareTrees(context.git, commit, now.tree)).filter((one) => !isGitlink(one)) : [];
    if (changes.length === 0) return;
    const added = changes.filter(({ from }) => !from).map(({ path }) => path);
    await removeFiles(top, added);
    const lane = await openLane(context, top);
    await context.layout.withTempIndex(lane.git, indexInfo(changes, 'from'), (git) =>
      git.run(['checkout-index', '-a', '--force']),
    );
    await markSaved(context, top, commit);
  });
}
