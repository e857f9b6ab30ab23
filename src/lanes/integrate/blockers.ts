import { accessSync, constants } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { compareTrees, type Difference, isGitlink } from '../../git/diff.ts';
import type { Git } from '../../git/git.ts';
import type { Change } from '../../git/merge.ts';
import { filterAsync, type GitPath, isAbsence, onDisk, parentsOf, splitPath } from '../../git/paths.ts';
import { spellingIn } from '../../git/spelling.ts';
import { Walk } from '../../git/walk.ts';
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
  const closed = new Set(unread);
  const paths = changed.filter((path) => [...parentsOf(path), path].some((part) => closed.has(part)));
  const denied = await filterAsync(paths, (path) => isUnreadable(git.top, path));
  if (denied.length > 0) return { reason: 'no_permission', paths: denied };
  return paths.length > 0 ? { reason: 'changed_meanwhile', paths } : undefined;
}

/** Why a clean merge cannot be written to the checkout, if there is a reason. */
export async function findBlocker(top: string, ours: Snapshot, touched: Difference[]): Promise<Blocker | undefined> {
  const walk = new Walk(top);
  const skipped = new Set(ours.skipped);
  const paths = touched.map(({ path }) => path);
  const candidates: Blocker[] = [
    { reason: 'submodule', paths: touched.filter(isGitlink).map(({ path }) => path) },
    { reason: 'outside_sparse', paths: paths.filter((path) => skipped.has(path)) },
    { reason: 'in_the_way', paths: await inTheWay(walk, touched) },
    { reason: 'no_permission', paths: await lackingPermission(walk, paths) },
  ];
  return candidates.find(({ paths }) => paths.length > 0);
}

/** The merge knows nothing of ignored files or nested repositories, and git itself would overwrite them. */
async function inTheWay(walk: Walk, touched: Difference[]): Promise<GitPath[]> {
  const removed = new Set(touched.filter(({ to }) => !to).map(({ path }) => path));
  const added = touched.filter(({ from }) => !from);
  const occupants = new Set<GitPath>();
  await walk.each(added, async ({ path }) => {
    const parent = walk.firstNonFolder(path);
    if (parent?.isMissing) return;
    for (const occupant of parent ? [parent.path] : await filesAt(walk, path)) occupants.add(occupant);
  });
  // Where the file system ignores case, a file that is renamed from `a` to `A` seems to be in its own way.
  const spell = spellingIn(walk.top);
  return walk.filter(occupants, async (path) => !removed.has(await spell(path)));
}

/** A file is backed up and then replaced, so it must be readable and its folder writable. It may itself be read-only. */
function lackingPermission(walk: Walk, paths: GitPath[]): Promise<GitPath[]> {
  const isDenied = (at: GitPath, mode: number): boolean => {
    try {
      accessSync(onDisk(walk.top, at), mode);
      return false;
    } catch (error) {
      return !isAbsence(error);
    }
  };
  const writable = new Set<GitPath>();
  return walk.filter(paths, (path) => {
    const [folder] = splitPath(walk.firstNonFolder(path)?.path ?? path);
    if (!writable.has(folder) && isDenied(folder, constants.W_OK)) return true;
    writable.add(folder);
    return !!walk.entryAt(path)?.isFile() && isDenied(path, constants.R_OK);
  });
}

/** A parent of `path` that is a file or a link, where a folder is needed. */
export async function blockingParent(top: string, path: GitPath): Promise<GitPath | undefined> {
  const parent = new Walk(top).firstNonFolder(path);
  return parent?.isMissing ? undefined : parent?.path;
}

/** The files, links and nested repositories at or under a path. */
export async function filesAt(walk: Walk, path: GitPath): Promise<GitPath[]> {
  const entry = walk.entryAt(path);
  if (!entry?.isDirectory()) return entry ? [path] : [];
  const names = await readdir(onDisk(walk.top, path), 'latin1');
  if (names.includes('.git')) return [path];
  const found: GitPath[][] = [];
  await walk.each(names, async (name) => found.push(await filesAt(walk, `${path}/${name}`)));
  return found.flat();
}
