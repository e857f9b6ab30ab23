import type { Git } from '../../git/git.ts';
import { filterAsync, type GitPath, readable } from '../../git/paths.ts';
import { isMidOperation } from '../../git/repository.ts';
import type { Note } from '../../model/note.ts';
import type { Inventory } from '../records.ts';
import { untouchedSetupRepos } from '../setup/nested-repos.ts';
import { hasContent, isDirty, isUnchangedSubmodule } from '../setup/submodules.ts';
import type { Snapshot } from './snapshot.ts';

/** Something that a snapshot could not hold, or holds in a way that may surprise. */
export interface LaneWarning {
  code: Note['code'];
  paths: string[];
  /** The ref or folder that keeps what was left out. It never expires. */
  keptAt?: string;
}

/** What people should know about a snapshot. A lane that git no longer recognises has no `gitDir`. */
export async function warningsFor(
  git: Git,
  gitDir: string | undefined,
  files: Snapshot,
  { submodules: filled, setup }: Pick<Inventory, 'submodules' | 'setup'>,
  unfinished: 'mid_operation' | 'left_mid_operation' = 'mid_operation',
): Promise<LaneWarning[]> {
  const warnings: LaneWarning[] = [];
  const warn = (code: LaneWarning['code'], paths: GitPath[]): void => {
    warnings.push({ code, paths: paths.map(readable) });
  };
  if (files.unmerged.length > 0 || (gitDir && (await isMidOperation(git, gitDir)))) warn(unfinished, files.unmerged);
  const setupRepos = files.nested.length > 0 ? await untouchedSetupRepos(git, setup) : [];
  const nested = files.nested.filter((path) => !setupRepos.includes(path));
  if (nested.length > 0) warn('nested_repository', nested);
  const populated = await filterAsync(files.submodules, (path) => hasContent(git.top, path));
  const changed = await filterAsync(populated, async (path) =>
    filled.some((one) => one.path === path) ? !(await isUnchangedSubmodule(git, path, filled)) : isDirty(git, path),
  );
  if (changed.length > 0) warn('submodule_changes', changed);
  return warnings;
}
