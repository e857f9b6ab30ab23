import { commitOf, setRefs } from '../../git/commits.ts';
import { changes } from '../../git/diff.ts';
import type { Git } from '../../git/git.ts';
import type { FileChange } from '../../model/artifact.ts';
import type { Context } from '../lanes.ts';
import type { LaneWarning } from './warnings.ts';

interface StashEntry {
  commit: string;
  /** The commit that HEAD was at when the entry was made. */
  madeOn: string;
}

export async function stashEntries(git: Git): Promise<StashEntry[]> {
  const log = await git.run(['rev-list', '--walk-reflogs', '--parents', '--ignore-missing', 'refs/stash', '--']);
  return [...log.matchAll(/^(\w+) (\w+)/gm)].map(([, commit = '', madeOn = '']) => ({ commit, madeOn }));
}

/**
 * Every lane shares the user's stash. This keeps the entries that have left it since `before`, and names the changed
 * files that may have come from them, and the entries that were made on one of the task's `own` commits and
 * never taken back.
 */
export async function accountForStash(
  { git, layout }: Context,
  before: readonly string[],
  { own, files }: { own: readonly string[]; files: readonly FileChange[] },
): Promise<LaneWarning[]> {
  const now = await stashEntries(git);
  const warnings: LaneWarning[] = [];
  for (const commit of before.filter((commit) => !now.some((entry) => entry.commit === commit))) {
    // The user may have dropped the entry and pruned it.
    if (!(await commitOf(git, commit))) continue;
    const keptAt = layout.ref('rescued', `stash-${commit.slice(0, 12)}`);
    await setRefs(git, [keptAt], commit);
    warnings.push({ code: 'stash_taken', paths: [], keptAt });
    const stashed = await filesInStash(git, commit);
    const paths = files.map(({ path }) => path).filter((path) => stashed.has(path));
    if (paths.length > 0) warnings.push({ code: 'stash_in_changes', paths });
  }
  for (const { commit, madeOn } of now) {
    if (!own.includes(madeOn) || before.includes(commit)) continue;
    warnings.push({ code: 'left_in_stash', paths: [...(await filesInStash(git, commit))] });
  }
  return warnings;
}

async function filesInStash(git: Git, commit: string): Promise<Set<string>> {
  // An entry's third parent holds its untracked files.
  const untracked = await commitOf(git, `${commit}^3`);
  const lists = [await changes(git, `${commit}^`, commit), untracked ? await changes(git, undefined, untracked) : []];
  return new Set(lists.flat().map(({ path }) => path));
}
