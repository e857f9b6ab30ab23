import { createHash } from 'node:crypto';
import type { Git } from '../../git/git.ts';
import { filterAsync, type GitPath, readable } from '../../git/paths.ts';
import type { Inventory, Setup } from '../records.ts';
import type { Snapshot } from '../worktree/snapshot.ts';
import { isDirty, nestedGit } from './submodules.ts';

type SetupRepos = NonNullable<Setup['repositories']>;

/** The clean repositories in a lane that has just been set up, other than the submodules it was filled with. */
export async function reposCreatedBySetup(
  git: Git,
  files: Snapshot,
  filled: Inventory['submodules'],
): Promise<SetupRepos> {
  const created: SetupRepos = [];
  for (const path of [...files.nested, ...files.submodules]) {
    const state = filled.some((one) => one.path === path) ? undefined : await refsDigest(git, path);
    if (state) created.push({ path, state });
  }
  return created;
}

/** The repositories that set-up created and that are still as it left them, and so hold nobody's work. */
export async function untouchedSetupRepos(git: Git, setup: Setup | undefined): Promise<GitPath[]> {
  const same = await filterAsync(
    setup?.repositories ?? [],
    async ({ path, state }) => (await refsDigest(git, path)) === state,
  );
  return same.map(({ path }) => path);
}

/** The options that make `git clean` leave these folders alone. */
export function excludeOptions(paths: readonly GitPath[]): string[] {
  return paths.map((path) => `--exclude=${literalPattern(path)}/`);
}

/** The ignore pattern that matches this path alone. */
export function literalPattern(path: GitPath): string {
  return `/${readable(path).replace(/[\\*?[ ]/g, '\\$&')}`;
}

/** A digest that any commit, branch, tag or stash changes, or `undefined` if the repository is not clean. */
async function refsDigest(git: Git, path: GitPath): Promise<string | undefined> {
  if (await isDirty(git, path)) return undefined;
  const { stdout } = await nestedGit(git, git.top, path).attempt(['show-ref', '--head']);
  return createHash('sha256').update(stdout).digest('hex');
}
