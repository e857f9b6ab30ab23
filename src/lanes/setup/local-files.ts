// The ignored files that a lane gets without the config's asking: what the agents read, and what `.worktreeinclude` lists.

import { join } from 'node:path';
import type { Git } from '../../git/git.ts';
import { type GitPath, parentsOf, readable } from '../../git/paths.ts';
import { textOf } from '../../process/paths.ts';

const INCLUDE_FILE = '.worktreeinclude';

export interface LocalFiles {
  /** Files and folders, by their paths from any folder of the repository, such as `.claude/rules`. */
  names: readonly string[];
  /** The real paths of files that must stay out of a lane, whatever lists them. */
  secret: readonly string[];
  /** Leaves out what `.worktreeinclude` lists. */
  namesOnly?: boolean;
  /** The checkout's `ignoredRoots`, if they are being listed already. */
  roots?: Promise<GitPath[]>;
}

/** The checkout's ignored files. A folder that holds nothing else stands for its files, and ends with a slash. */
export function ignoredRoots(git: Git): Promise<GitPath[]> {
  return git.records(['ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z']);
}

export async function findLocalFiles(git: Git, { names, namesOnly, roots: listing }: LocalFiles): Promise<GitPath[]> {
  const roots = await (listing ?? ignoredRoots(git));
  const found = await Promise.all([filesNamed(git, roots, names), namesOnly ? [] : filesIncluded(git, roots)]);
  // A copy of a part of `node_modules` is no installation, and one of the whole would hold up every task.
  return [...new Set(found.flat())].filter((path) => !path.split('/').includes('node_modules'));
}

/** Only folders of the project are searched, since an ignored one may hold other people's projects and instructions. */
async function filesNamed(git: Git, roots: readonly GitPath[], names: readonly string[]): Promise<GitPath[]> {
  const wanted = roots.flatMap((entry) => {
    const root = entry.replace(/\/$/, '');
    const places = ['', ...parentsOf(root).map((parent) => `${parent}/`)];
    return places
      .flatMap((place) => names.map((name) => place + name))
      .flatMap((path) => {
        if (`${root}/`.startsWith(`${path}/`)) return root;
        if (!path.startsWith(`${root}/`)) return [];
        // Git lists a link to a folder as a file, and nothing beyond it.
        return entry.endsWith('/') ? path : root;
      });
  });
  if (wanted.length === 0) return [];
  const pathspecs = [...new Set(wanted)].map((path) => `:(literal)${readable(path)}`);
  return git.records(['ls-files', '--others', '-z', '--', ...pathspecs]);
}

/** The file has the syntax of `.gitignore`, and counts only for files that git ignores. */
async function filesIncluded(git: Git, roots: readonly GitPath[]): Promise<GitPath[]> {
  if (roots.length === 0 || textOf(join(git.top, INCLUDE_FILE)) === '') return [];
  const ignored = new Set(roots);
  const listed = await git.records(['ls-files', '--others', '--ignored', `--exclude-from=${INCLUDE_FILE}`, '-z']);
  return listed.filter((path) => ignored.has(path) || parentsOf(path).some((parent) => ignored.has(`${parent}/`)));
}
