import { access, constants, lstat } from 'node:fs/promises';
import { entryAt, filterAsync, type GitPath, ifPresent, onDisk } from '../../git/paths.ts';

/**
 * Git gives up on all files when it cannot read one, and does not always say which. This calls `add` until it passes,
 * each time without the files that are to blame, and resolves with those. Any other failure, such as a full disk, rejects.
 */
export async function addAllReadable(
  top: string,
  paths: GitPath[],
  add: (paths: GitPath[]) => Promise<void>,
): Promise<GitPath[]> {
  const unread = new Set(await filterAsync(paths, (path) => isUnreadable(top, path)));
  for (;;) {
    const left = paths.filter((path) => !unread.has(path));
    const before = new Map(await Promise.all(left.map(async (path) => [path, await stampOf(top, path)] as const)));
    try {
      await add(left);
      return [...unread];
    } catch (error) {
      const changing = await filterAsync(left, async (path) => (await stampOf(top, path)) !== before.get(path));
      if (changing.length === 0) throw error;
      for (const path of changing) unread.add(path);
    }
  }
}

/** A file that is gone is not unreadable: git records it as deleted. */
export async function isUnreadable(top: string, path: GitPath): Promise<boolean> {
  try {
    const entry = await entryAt(top, path);
    if (!entry?.isFile()) return entry !== undefined && !entry.isDirectory() && !entry.isSymbolicLink();
    await ifPresent(access(onDisk(top, path), constants.R_OK));
    return false;
  } catch {
    return true;
  }
}

async function stampOf(top: string, path: GitPath): Promise<string | undefined> {
  const entry = await ifPresent(lstat(onDisk(top, path)));
  return entry && `${entry.ino} ${entry.size} ${entry.ctimeMs}`;
}
