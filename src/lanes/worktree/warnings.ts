import type { Git } from '../../git/git.ts';
import { filterAsync, type GitPath, readable } from '../../git/paths.ts';
import { isMidOperation } from '../../git/repository.ts';
import type { Inventory } from '../setup/inventory.ts';
import { stillAsMade } from '../setup/nested-repos.ts';
import { hasContent, isAsFilled, isDirty } from '../setup/submodules.ts';
import type { LaneWarning } from '../types.ts';
import type { Snapshot } from './snapshot.ts';

type Filled = Inventory['submodules'];

/** What people should know about a snapshot. A lane that git no longer recognises has no `gitDir`. */
export async function warningsFor(
  git: Git,
  gitDir: string | undefined,
  taken: Snapshot,
  { submodules: filled, setup }: Pick<Inventory, 'submodules' | 'setup'>,
): Promise<LaneWarning[]> {
  const warnings: LaneWarning[] = [];
  const warn = (code: LaneWarning['code'], paths: GitPath[]): void => {
    warnings.push({ code, paths: paths.map(readable) });
  };
  if (taken.unmerged.length > 0 || (gitDir && (await isMidOperation(gitDir)))) warn('mid_operation', taken.unmerged);
  const made = taken.nested.length > 0 ? await stillAsMade(git, setup) : [];
  const nested = taken.nested.filter((path) => !made.includes(path));
  if (nested.length > 0) warn('nested_repository', nested);
  const changed = await changedSubmodules(git, taken, filled);
  if (changed.length > 0) warn('submodule_changes', changed);
  return warnings;
}

async function changedSubmodules(git: Git, { submodules }: Snapshot, filled: Filled): Promise<GitPath[]> {
  const populated = await filterAsync(submodules, (path) => hasContent(git.top, path));
  return filterAsync(populated, async (path) =>
    filled.some((one) => one.path === path) ? !(await isAsFilled(git, path, filled)) : isDirty(git, path),
  );
}
