import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../../git/git.ts';
import { entryAt, exists, filterAsync, type GitPath, ifPresent, onDisk, readable } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import type { Inventory } from '../records.ts';
import type { Lane } from '../worktree/lane.ts';

type Filled = Inventory['submodules'][number];

/** Settings that name a filter, bring in other settings, or fetch missing objects. */
const STARTS_PROGRAMS =
  '^(filter|include|includeif|hook)\\.|^extensions\\.(worktreeconfig|partialclone)$|\\.(promisor|partialclonefilter)$';

/**
 * Checks out each submodule that is initialised in the user's checkout, and theirs in turn. Each becomes a repository
 * of its own that borrows the objects of the user's, so nothing is fetched and nothing is written to the user's.
 * Resolves with the submodules whose commit the user does not have.
 */
export async function fillSubmodules({ repo, records }: Context, lane: Lane): Promise<string[]> {
  const { submodules: earlier } = await records.inventoryOf(lane.top);
  const filled: Filled[] = [];
  const lacking: string[] = [];
  // Emptying a submodule loses no work, since `rescue` has moved out those that were changed.
  const empty = async (path: GitPath): Promise<void> => {
    // Set-up must run again, since it may have created this submodule or built in it.
    await records.updateInventory(lane.top, { setup: undefined });
    await rm(onDisk(lane.top, path), { recursive: true });
    await mkdir(onDisk(lane.top, path));
  };
  const descend = async (git: Git, folder: GitPath): Promise<void> => {
    if (!(await exists(join(git.top, '.gitmodules')))) return;
    for (const { commit, name } of await gitlinksOf(git)) {
      const path = `${folder}${name}`;
      // A submodule outside the sparse checkout has no folder.
      if (!(await entryAt(lane.top, path))) continue;
      const [theirs, ours] = [nestedGit(git, repo.top, path), nestedGit(git, lane.top, path)];
      const initialised = await entryAt(repo.top, `${path}/.git`);
      const isLeftOver = await entryAt(lane.top, `${path}/.git`);
      if (!initialised || (await theirs.attempt(['cat-file', '-e', `${commit}^{commit}`])).code !== 0) {
        if (initialised) lacking.push(readable(path));
        // A submodule that was left at another commit would look like the agent's change.
        if (isLeftOver && (await ours.attempt(['rev-parse', 'HEAD'])).stdout.trim() !== commit) await empty(path);
        continue;
      }
      // A submodule that set-up cloned does not borrow the user's objects, so it may lack the commit.
      if (isLeftOver && !earlier.some((one) => one.path === path)) await empty(path);
      if (!(await entryAt(lane.top, `${path}/.git`))) await initWithAlternates(theirs, ours, commit);
      await ours.run(['checkout', '--quiet', '--force', '--detach', commit]);
      await ours.run(['clean', '-ffdq']);
      filled.push({ path, commit });
      await descend(ours, `${path}/`);
    }
  };
  await descend(lane.git, '');
  const left = await filterAsync(earlier, async ({ path }) => {
    return !filled.some((one) => one.path === path) && (await hasContent(lane.top, path));
  });
  await records.updateInventory(lane.top, { submodules: [...filled, ...left] });
  return lacking;
}

export async function hasContent(top: string, folder: GitPath): Promise<boolean> {
  return (await entryAt(top, folder))?.isDirectory() === true && (await readdir(onDisk(top, folder))).length > 0;
}

/** Whether a submodule holds nothing but what it was filled with, and ignored files. */
export async function isUnchangedSubmodule(git: Git, path: GitPath, filled: readonly Filled[]): Promise<boolean> {
  const within = filled.filter((one) => one.path === path || one.path.startsWith(`${path}/`));
  const changed = await filterAsync(within, async (one) => {
    const submodule = nestedGit(git, git.top, one.path);
    if (await isDirty(git, one.path)) return true;
    // A filled submodule begins with no refs, so any branch, tag or stash is someone's work.
    return (await submodule.attempt(['show-ref', '--head'])).stdout !== `${one.commit} HEAD\n`;
  });
  return within.length > 0 && changed.length === 0;
}

export async function isDirty(git: Git, path: GitPath): Promise<boolean> {
  // Git does not look into a submodule that is not initialised, so any file there counts as a change.
  if (!(await entryAt(git.top, `${path}/.git`))) return true;
  const nested = nestedGit(git, git.top, path);
  // An agent can write this config, and our git is not confined. So one that could start a program is not looked into.
  if ((await nested.attempt(['config', '--local', '--get-regexp', STARTS_PROGRAMS])).code !== 1) return true;
  // For the same reason, git is not left to enter the submodules by itself.
  const status = await nested.attempt([
    'status',
    '--porcelain',
    '--untracked-files=normal',
    '--ignore-submodules=dirty',
  ]);
  if (status.code !== 0 || status.stdout !== '') return true;
  const inner = (await gitlinksOf(nested)).map(({ name }) => `${path}/${name}`);
  return (await filterAsync(inner, async (each) => (await hasContent(git.top, each)) && isDirty(git, each))).length > 0;
}

async function gitlinksOf(git: Git): Promise<{ commit: string; name: GitPath }[]> {
  const listing = await git.run(['ls-files', '--stage', '-z']);
  return [...listing.matchAll(/(?:^|\0)160000 (\w+) 0\t([^\0]+)/g)].map(([, commit = '', name = '']) => ({
    commit,
    name,
  }));
}

export function nestedGit(git: Git, top: string, path: GitPath): Git {
  const folder = join(top, readable(path));
  return git.in({ top: folder, gitDir: join(folder, '.git') });
}

async function initWithAlternates(theirs: Git, ours: Git, commit: string): Promise<void> {
  const source = await theirs.line(['rev-parse', '--path-format=absolute', '--git-common-dir']);
  const gitDir = join(ours.top, '.git');
  await ours.run(['init', '--quiet', '--template=', `--object-format=${commit.length === 40 ? 'sha1' : 'sha256'}`]);
  await writeFile(join(gitDir, 'objects/info/alternates'), `${join(source, 'objects')}\n`);
  // The lane's submodule has no remote to download LFS content from.
  if (await exists(join(source, 'lfs'))) await ours.run(['config', 'lfs.storage', join(source, 'lfs')]);
  await ifPresent(copyFile(join(source, 'shallow'), join(gitDir, 'shallow')));
}
