import type { FileChange } from '../model/artifact.ts';
import type { Git } from './git.ts';
import { type GitPath, readable } from './paths.ts';

export interface TreeEntry {
  mode: string;
  oid: string;
}

/** A path that differs between two trees. It is absent from the side that has no entry. */
export interface Difference {
  path: GitPath;
  from?: TreeEntry;
  to?: TreeEntry;
}

export const gitlinkMode = '160000';
export const executableMode = '100755';

const rawFormat = ['-z', '--no-renames', '--ignore-submodules=none'];

export async function patch(git: Git, from: string | undefined, to: string): Promise<string> {
  return readable(await diffForPeople(git, ['--patch'], from, to));
}

/** A renamed file counts once, under its new name. */
export async function changes(git: Git, from: string | undefined, to: string): Promise<FileChange[]> {
  const output = await diffForPeople(git, ['--numstat', '-z'], from, to);
  return [...output.matchAll(/(\d+|-)\t(\d+|-)\t(?:\0[^\0]+\0)?([^\0]+)\0/g)].map(([, added, removed, path = '']) => ({
    path: readable(path),
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
}

export async function compareTrees(git: Git, from: string, to: string): Promise<Difference[]> {
  return parseRaw(await git.run(['diff-tree', '-r', ...rawFormat, from, to]));
}

export async function compareWithIndex(git: Git, from: string): Promise<Difference[]> {
  return parseRaw(await git.run(['diff-index', '--cached', ...rawFormat, from, '--']));
}

/** One side's entries, as `update-index --index-info` reads them. */
export function indexInfo(differences: readonly Difference[], side: 'from' | 'to'): string[] {
  return differences.flatMap(({ path, [side]: entry }) => (entry ? [`${entry.mode} ${entry.oid}\t${path}`] : []));
}

export function isGitlink({ from, to }: Difference): boolean {
  return from?.mode === gitlinkMode || to?.mode === gitlinkMode;
}

async function diffForPeople(git: Git, format: string[], from: string | undefined, to: string): Promise<string> {
  // The id of the empty tree depends on the repository's hash function.
  const start = from ?? (await git.line(['hash-object', '-t', 'tree', '--stdin']));
  const options = ['-r', '--find-renames', '--ignore-submodules=none', ...format];
  return git.run(['diff-tree', ...options, '--end-of-options', start, to, '--']);
}

function parseRaw(output: string): Difference[] {
  const entry = (mode = '', oid = ''): TreeEntry | undefined => (mode === '000000' ? undefined : { mode, oid });
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, fromMode, toMode, fromOid, toOid, path = '']) => ({
      path,
      from: entry(fromMode, fromOid),
      to: entry(toMode, toOid),
    }),
  );
}
