import { rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { deleteRefs } from '../../git/commits.ts';
import { ifPresent } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { inspect, type Rescue, rescue } from './rescue.ts';

/** Removes a lane once its files are saved. It can be interrupted anywhere and run again. Nothing may be running in it. */
export function removeLane(context: Context, top: string): Promise<Rescue> {
  return context.locks.run(top, async () => {
    const { repo, git, layout, records, locks } = context;
    const found = await inspect(context, top);
    const saved = found ? await rescue(context, found) : {};
    await layout.withScratch(async (scratch) => {
      // Move the lane away before deleting it, since a half-deleted lane would look like unsaved work.
      await ifPresent(rename(top, join(scratch, 'lane')));
      // This may fail, for a lane that git has forgotten already. `worktree prune` would also prune the user's worktrees.
      await locks.run(repo.commonDir, () => git.attempt(['worktree', 'remove', '--force', '--force', top]));
      await deleteRefs(git, [layout.ref('lane', basename(top)), layout.ref('setup', basename(top))]);
      await records.delete(top);
    });
    return saved;
  });
}
