import { readdir } from 'node:fs/promises';
import type { Git } from './git.ts';
import { entryAt, filterAsync, type GitPath, onDisk, readable } from './paths.ts';
import { isMidOperation } from './repository.ts';
import type { Snapshot } from './snapshot.ts';
import type { LaneWarning } from './types.ts';

/** What people should know about a snapshot. A lane that git no longer recognises has no `gitDir`. */
export async function warningsFor(git: Git, gitDir: string | undefined, taken: Snapshot): Promise<LaneWarning[]> {
  const warnings: LaneWarning[] = [];
  const warn = (code: LaneWarning['code'], paths: GitPath[]): void => {
    warnings.push({ code, paths: paths.map(readable) });
  };
  if (taken.unmerged.length > 0 || (gitDir && (await isMidOperation(gitDir)))) warn('mid_operation', taken.unmerged);
  if (taken.nested.length > 0) warn('nested_repository', taken.nested);
  const changed = await changedSubmodules(git, taken);
  if (changed.length > 0) warn('submodule_changes', changed);
  return warnings;
}

export async function hasContent(top: string, folder: GitPath): Promise<boolean> {
  return (await entryAt(top, folder))?.isDirectory() === true && (await readdir(onDisk(top, folder))).length > 0;
}

async function changedSubmodules(git: Git, { submodules }: Snapshot): Promise<GitPath[]> {
  const populated = await filterAsync(submodules, (path) => hasContent(git.top, path));
  return filterAsync(populated, async (path) => {
    // Git does not look into a submodule that is not initialised, so anything there was written unseen.
    if (!(await entryAt(git.top, `${path}/.git`))) return true;
    const top = `${git.top}/${readable(path)}`;
    const status = await git
      .in({ top, gitDir: `${top}/.git` })
      .attempt(['status', '--porcelain', '--untracked-files=normal']);
    return status.code !== 0 || status.stdout !== '';
  });
}
