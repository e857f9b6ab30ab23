import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';

/**
 * A path from the top of a working tree, one character per byte. File names need not be UTF-8, and this form keeps
 * every byte while still being a string that sets, maps and JSON accept.
 */
export type GitPath = string;

/** Decodes git's bytes for display. Bytes that are not UTF-8 do not survive this. */
export function readable(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString('utf8');
}

export function onDisk(top: string, path: GitPath): Buffer {
  return Buffer.concat([Buffer.from(`${top}/`), Buffer.from(path, 'latin1')]);
}

/** Outermost first: `a/b/c` has the parents `a` and `a/b`. */
export function parentsOf(path: GitPath): GitPath[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Every parent of these paths, each before the folders in it. */
export function foldersOf(files: readonly { path: GitPath }[]): Set<GitPath> {
  return new Set([...new Set(files.map(({ path }) => splitPath(path)[0]))].flatMap(parentsOf));
}

/** The folder with its trailing slash (empty at the top), and the name. */
export function splitPath(path: GitPath): [folder: GitPath, name: string] {
  const cut = path.lastIndexOf('/') + 1;
  return [path.slice(0, cut), path.slice(cut)];
}

/** What is at a path as git sees it: a link is never followed, not even among the parents. */
export async function entryAt(top: string, path: GitPath): Promise<Stats | undefined> {
  for (const parent of parentsOf(path)) {
    if (!(await ifPresent(lstat(onDisk(top, parent))))?.isDirectory()) return undefined;
  }
  return ifPresent(lstat(onDisk(top, path)));
}

export async function exists(path: string | Buffer): Promise<boolean> {
  return (await ifPresent(lstat(path))) !== undefined;
}

/** Only absence gives `undefined`. A file that cannot be read must never pass for one that is not there. */
export async function ifPresent<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

export function isAbsence(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

export async function filterAsync<T>(items: Iterable<T>, test: (item: T) => Promise<boolean>): Promise<T[]> {
  const passed: T[] = [];
  for (const item of items) if (await test(item)) passed.push(item);
  return passed;
}
