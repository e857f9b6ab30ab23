import { readlink, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { exists, filterAsync, ifPresent } from '../../git/paths.ts';
import type { FileChange } from '../../model/artifact.ts';
import { isWithin } from '../../process/paths.ts';
import type { Context } from '../lanes.ts';
import { entriesIn } from '../layout.ts';
import { followPointer } from './lane.ts';
import type { LaneWarning } from './warnings.ts';

/** Names the links with an absolute path into a lane, which would still lead there from the checkout. */
export async function linksIntoLanes(top: string, files: readonly FileChange[]): Promise<LaneWarning[]> {
  const folders = [dirname(top), await realpath(dirname(top))];
  const paths = await filterAsync(
    files.map(({ path }) => path),
    async (path) => {
      const target = await readlink(join(top, path)).catch(() => undefined);
      return folders.some((folder) => target !== undefined && isWithin(folder, target));
    },
  );
  return paths.length > 0 ? [{ code: 'points_into_lane', paths }] : [];
}

/** Names the worktrees that were added beside the lane after `since`, as by `git worktree add ../fix`. */
export async function worktreesBeside({ repo }: Context, top: string, since: number): Promise<LaneWarning[]> {
  const lanesFolder = await realpath(dirname(top));
  const paths: string[] = [];
  for (const { path: gitDir } of await entriesIn(join(repo.commonDir, 'worktrees'))) {
    const added = await ifPresent(stat(join(gitDir, 'commondir')));
    // Every lane is locked.
    if (!added || added.mtimeMs < since || (await exists(join(gitDir, 'locked')))) continue;
    const link = await followPointer(join(gitDir, 'gitdir'));
    if (link && dirname(dirname(link)) === lanesFolder) paths.push(dirname(link));
  }
  return paths.length > 0 ? [{ code: 'worktree_beside', paths }] : [];
}
