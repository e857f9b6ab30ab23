import { createHash } from 'node:crypto';
import type { Git } from '../../git/git.ts';
import { filterAsync, type GitPath, readable } from '../../git/paths.ts';
import type { Snapshot } from '../worktree/snapshot.ts';
import type { Inventory, Setup } from './inventory.ts';
import { inside, isDirty } from './submodules.ts';

type Made = NonNullable<Setup['repositories']>;

/** The clean repositories in a lane that has just been set up, other than the submodules it was filled with. */
export async function repositoriesMade(git: Git, taken: Snapshot, filled: Inventory['submodules']): Promise<Made> {
  const made: Made = [];
  for (const path of [...taken.nested, ...taken.submodules]) {
    const state = filled.some((one) => one.path === path) ? undefined : await stateOf(git, path);
    if (state) made.push({ path, state });
  }
  return made;
}

/** Those that are still as set-up left them, and so hold nobody's work. */
export async function stillAsMade(git: Git, setup: Setup | undefined): Promise<GitPath[]> {
  const made = setup?.repositories ?? [];
  const same = await filterAsync(made, async ({ path, state }) => (await stateOf(git, path)) === state);
  return same.map(({ path }) => path);
}

/** The options that make `git clean` leave these folders alone. */
export function sparing(paths: readonly GitPath[]): string[] {
  return paths.map((path) => `--exclude=${literalPattern(path)}/`);
}

/** The ignore pattern that matches this path alone. */
export function literalPattern(path: GitPath): string {
  return `/${readable(path).replace(/[\\*?[ ]/g, '\\$&')}`;
}

/** Any commit, branch, tag or stash changes it. One that is not clean has none. */
async function stateOf(git: Git, path: GitPath): Promise<string | undefined> {
  if (await isDirty(git, path)) return undefined;
  const { stdout } = await inside(git, git.top, path).attempt(['show-ref', '--head']);
  return createHash('sha256').update(stdout).digest('hex');
}
