import { access, constants, readdir } from 'node:fs/promises';
import { compareTrees, type Difference, isGitlink } from '../../git/diff.ts';
import type { Git } from '../../git/git.ts';
import type { Change } from '../../git/merge.ts';
import { entryAt, filterAsync, type GitPath, ifPresent, onDisk, parentsOf } from '../../git/paths.ts';
import { spellingIn } from '../../git/spelling.ts';
import type { Snapshot } from '../worktree/snapshot.ts';
import { isUnreadable } from '../worktree/unreadable.ts';

export type BlockerReason =
  | 'operation_in_progress'
  | 'unmerged'
  | 'in_the_way'
  | 'submodule'
  | 'outside_sparse'
  | 'no_permission'
  | 'changed_meanwhile';

interface Blocker {
  reason: BlockerReason;
  paths: GitPath[];
}

/** The snapshot has an older version of a file that it could not read, so a merge would misjudge a change to that file. */
export async function findUnread(git: Git, { unread }: Snapshot, change: Change): Promise<Blocker | undefined> {
  if (unread.length === 0) return undefined;
  const changed = (await compareTrees(git, change.base, change.artifact)).map(({ path }) => path);
  const paths = changed.filter((path) => [...parentsOf(path), path].some((part) => unread.includes(part)));
  const denied = await filterAsync(paths, (path) => isUnreadable(git.top, path));
  if (denied.length > 0) return { reason: 'no_permission', paths: denied };
  return paths.length > 0 ? { reason: 'changed_meanwhile', paths } : undefined;
}

/** Why a clean merge cannot be written to the checkout, if there is a reason. */
export async function findBlocker(top: string, ours: Snapshot, touched: Difference[]): Promise<Blocker | undefined> {
  const skipped = new Set(ours.skipped);
  const paths = touched.map(({ path }) => path);
  const candidates: Blocker[] = [
    { reason: 'submodule', paths: touched.filter(isGitlink).map(({ path }) => path) },
    { reason: 'outside_sparse', paths: paths.filter((path) => skipped.has(path)) },
    { reason: 'in_the_way', paths: await inTheWay(top, touched) },
    { reason: 'no_permission', paths: await filterAsync(paths, (path) => lacksPermission(top, path)) },
  ];
  return candidates.find(({ paths }) => paths.length > 0);
}

/** The merge knows nothing of ignored files or nested repositories, and git itself would overwrite them. */
async function inTheWay(top: string, touched: Difference[]): Promise<GitPath[]> {
  const removed = new Set(touched.filter(({ to }) => !to).map(({ path }) => path));
  const occupants = new Set<GitPath>();
  for (const { path } of touched.filter(({ from }) => !from)) {
    const parent = await blockingParent(top, path);
    for (const occupant of parent ? [parent] : await filesAt(top, path)) occupants.add(occupant);
  }
  // Where the file system ignores case, a file that is renamed from `a` to `A` seems to be in its own way.
  const spell = spellingIn(top);
  return filterAsync(occupants, async (path) => !removed.has(await spell(path)));
}

/** A file is backed up and then replaced, so it must be readable and its folder writable. It may itself be read-only. */
async function lacksPermission(top: string, path: GitPath): Promise<boolean> {
  const isDenied = (at: GitPath, mode: number): Promise<boolean> =>
    ifPresent(access(onDisk(top, at), mode)).then(
      () => false,
      () => true,
    );
  const folders = await filterAsync(parentsOf(path), async (parent) => !!(await entryAt(top, parent))?.isDirectory());
  if (await isDenied(folders.at(-1) ?? '.', constants.W_OK)) return true;
  return !!(await entryAt(top, path))?.isFile() && isDenied(path, constants.R_OK);
}

/** A parent of `path` that is a file or a link, where a folder is needed. */
export async function blockingParent(top: string, path: GitPath): Promise<GitPath | undefined> {
  for (const parent of parentsOf(path)) {
    if ((await entryAt(top, parent))?.isDirectory() === false) return parent;
  }
  return undefined;
}

/** The files, links and nested repositories at or under a path. */
export async function filesAt(top: string, path: GitPath): Promise<GitPath[]> {
  const entry = await entryAt(top, path);
  if (!entry?.isDirectory()) return entry ? [path] : [];
  const names = await readdir(onDisk(top, path), 'latin1');
  if (names.includes('.git')) return [path];
  return (await Promise.all(names.map((name) => filesAt(top, `${path}/${name}`)))).flat();
}
