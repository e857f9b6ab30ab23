// A lane that is used again gets its copied files afresh, and loses empty folders and changed repositories. A set-up whose
// work is among those must run for the task itself, and not in a spare.

import { entryAt, filterAsync } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { openLane } from '../worktree/lane.ts';
import { literalPattern } from './nested-repos.ts';
import { isUnchangedSubmodule } from './submodules.ts';

/** A text that changes whenever one of a lane's copied files does. */
export async function stampOfCopies({ records }: Context, top: string): Promise<string> {
  const entries = await Promise.all((await records.inventoryOf(top)).copied.map((path) => entryAt(top, path)));
  return entries.map((entry) => `${entry?.ino} ${entry?.size} ${entry?.mtimeMs}`).join();
}

/** Whether the lane's next task would find all that its recorded set-up has done. `stamp` is from before that ran. */
export async function wouldSetupLast(context: Context, top: string, stamp: string): Promise<boolean> {
  const { setup, copied, submodules } = await context.records.inventoryOf(top);
  if (!setup || (await stampOfCopies(context, top)) !== stamp) return false;
  const { git } = await openLane(context, top);
  const known = [...copied, ...[...setup.changes, ...(setup.repositories ?? [])].map(({ path }) => path)];
  const lost = await git.run([
    'clean',
    '-ffd',
    '--dry-run',
    ...known.map((path) => `--exclude=${literalPattern(path)}`),
  ]);
  const changed = await filterAsync(
    submodules,
    async ({ path }) => !(await isUnchangedSubmodule(git, path, submodules)),
  );
  return lost === '' && changed.length === 0;
}
