import { rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { deleteRefs } from '../../git/commits.ts';
import { ifPresent } from '../../git/paths.ts';
import type { Context } from '../context.ts';
import { inventoryFile } from '../setup/inventory.ts';
import type { Rescue } from '../types.ts';
import { inspect, rescue } from '../worktree/rescue.ts';

/** Removes a lane once its files are saved. It can be interrupted anywhere and run again. */
export async function retire(context: Context, top: string): Promise<Rescue> {
  const { repo, git, layout, locks } = context;
  const found = await inspect(context, top);
  const kept = found ? await rescue(context, found) : {};
  await layout.withScratch(async (scratch) => {
    // Moved first, since a lane that is half deleted would look like unsaved work.
    await ifPresent(rename(top, join(scratch, 'lane')));
    // It fails for a lane that git has forgotten already. `worktree prune` would also take the user's.
    await locks.run(repo.commonDir, () => git.attempt(['worktree', 'remove', '--force', '--force', top]));
    await deleteRefs(git, [layout.ref('lane', basename(top)), layout.ref('setup', basename(top))]);
    await rm(await inventoryFile(layout, top), { force: true });
  });
  return kept;
}
