import { readdir } from 'node:fs/promises';
import { exists, type GitPath, onDisk, readable } from './paths.ts';

/** Whether the file system of a working tree ignores case, as those of macOS and Windows do by default. */
export function ignoresCase(top: string): Promise<boolean> {
  return exists(onDisk(top, '.GIT'));
}

/**
 * Makes a function that gives a path with the case that it has on disk. Where the file system ignores case, `lstat` also
 * finds `a` after it was renamed to `A`. The function reads each folder once, so it must not be kept across a write.
 */
export function spellingIn(top: string): (path: GitPath) => Promise<GitPath> {
  const listings = new Map<GitPath, Set<string>>();
  const fold = (name: string): string => readable(name).toLowerCase();
  return async (path) => {
    const spelled: string[] = [];
    for (const name of path.split('/')) {
      const folder = spelled.join('/');
      const names = listings.get(folder) ?? new Set(await readdir(onDisk(top, folder), 'latin1').catch(() => []));
      listings.set(folder, names);
      spelled.push(names.has(name) ? name : ([...names].find((other) => fold(other) === fold(name)) ?? name));
    }
    return spelled.join('/');
  };
}
