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
  const listings = new Map<GitPath, Listing>();
  return async (path) => {
    const spelled: string[] = [];
    for (const name of path.split('/')) {
      const folder = spelled.join('/');
      const listing = listings.get(folder) ?? { names: await namesIn(top, folder) };
      listings.set(folder, listing);
      spelled.push(listing.names.has(name) ? name : (inOtherCase(listing, name) ?? name));
    }
    return spelled.join('/');
  };
}

interface Listing {
  names: Set<string>;
  /** Made when a name is first missed, so that many misses in a large folder do not each go through all of it. */
  folded?: Map<string, string>;
}

async function namesIn(top: string, folder: GitPath): Promise<Set<string>> {
  return new Set(await readdir(onDisk(top, folder), 'latin1').catch(() => []));
}

function inOtherCase(listing: Listing, name: string): string | undefined {
  const fold = (one: string): string => readable(one).toLowerCase();
  listing.folded ??= new Map([...listing.names].reverse().map((other) => [fold(other), other]));
  return listing.folded.get(fold(name));
}
