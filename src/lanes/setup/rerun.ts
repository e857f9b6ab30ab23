// For running set-up a second time, in a lane whose task has changed the dependencies.

import { compareTrees } from '../../git/diff.ts';
import { readable } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { openLane, snapshotLane } from '../worktree/lane.ts';
import { isManifest } from './manifests.ts';
import { literalPattern } from './nested-repos.ts';

/** Whether a task's work has changed what set-up installs. A set-up that cloned a repository cannot run twice. */
export async function needsSetup({ git, records }: Context, top: string, work: string): Promise<boolean> {
  const { setup } = await records.inventoryOf(top);
  if (!setup || setup.repositories?.length) return false;
  return (await compareTrees(git, setup.start, work)).some(({ path }) => isManifest(path));
}

/**
 * Removes what set-up wrote and nobody has edited, since a `mkdir` or a `git apply` fails on top of itself. Ignored
 * files stay. The lane's next task sets up afresh.
 */
export function revertSetup(context: Context, top: string, work: string): Promise<void> {
  return context.locks.run(top, async () => {
    const { git, layout, records } = context;
    const { setup, copied } = await records.inventoryOf(top);
    if (!setup) return;
    const lane = await openLane(context, top);
    const { tree } = await snapshotLane(context, lane, work);
    const edited = new Set((await compareTrees(git, setup.start, tree)).map(({ path }) => path));
    const overwritten = setup.changes.filter(({ path, from }) => from && !edited.has(path)).map(({ path }) => path);
    await layout.withTempIndex(lane.git, [], async (wanted) => {
      await wanted.run(['read-tree', tree]);
      await wanted.run(['checkout-index', '--force', '-z', '--stdin'], overwritten);
      // A single `-f` leaves nested repositories alone, which no snapshot holds.
      await wanted.run(['clean', '-fdq', ...copied.map((path) => `--exclude=${literalPattern(path)}`)]);
    });
    await records.updateInventory(top, { setup: undefined });
  });
}

/** The lockfiles and manifests of `work` that are different in the lane. */
export function rewrittenManifests(context: Context, top: string, work: string): Promise<string[]> {
  return context.locks.run(top, async () => {
    const { tree } = await snapshotLane(context, await openLane(context, top), work);
    const differences = await compareTrees(context.git, work, tree);
    return differences.filter(({ path, from }) => from && isManifest(path)).map(({ path }) => readable(path));
  });
}
