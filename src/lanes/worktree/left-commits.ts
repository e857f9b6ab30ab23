import { setRefs } from '../../git/commits.ts';
import { compareTrees } from '../../git/diff.ts';
import { readable } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import type { Series } from './reflog.ts';
import type { LaneWarning } from './warnings.ts';

/**
 * Keeps the commits that an agent made and then switched away from, as it does when it commits on a branch and goes
 * back, or stops halfway through a rebase. It names their files that the lane's `tree` has in their earlier state.
 */
export async function keepLeftCommits(
  { git, layout }: Context,
  made: readonly Series[],
  { id, tree }: { id: string; tree: string },
): Promise<LaneWarning[]> {
  const warnings: LaneWarning[] = [];
  for (const { from, leftAt } of made) {
    if (!leftAt) continue;
    const present = new Set((await compareTrees(git, from, tree)).map(({ path }) => path));
    const missing = (await compareTrees(git, from, leftAt)).filter(({ path }) => !present.has(path));
    if (missing.length === 0) continue;
    const keptAt = layout.ref('rescued', `${id}-${leftAt.slice(0, 12)}`);
    await setRefs(git, [keptAt], leftAt);
    warnings.push({ code: 'left_commits', paths: missing.map(({ path }) => readable(path)), keptAt });
  }
  return warnings;
}
