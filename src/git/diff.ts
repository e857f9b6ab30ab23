import type { FileChange } from '../model/artifact.ts';
import type { Git } from './git.ts';
import { type GitPath, readable } from './paths.ts';

export interface TreeEntry {
  mode: string;
  oid: string;
}

/** A path that differs between two trees. `from` is absent if it was added, and `to` if it was removed. */
export interface Difference {
  path: GitPath;
  from?: TreeEntry;
  to?: TreeEntry;
}

export const gitlinkMode = '160000';
export const executableMode = '100755';

const rawFormat = ['-z', '--no-renames', '--ignore-submodules=none'];

/** A renamed file counts once, under its new name. */
export async function changes(git: Git, from: string | undefined, to: string): Promise<FileChange[]> {
  const command = await renameDiff(git, from, to);
  const output = await git.run(command(['--numstat', '-z']));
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

/** The files whose content a change may have carried into new ones: those it copied, and those it removed while adding. */
export async function sourcesOf(git: Git, from: string, to: string): Promise<string[]> {
  const options = ['-r', '-z', '--name-status', '-C30%', '--find-copies-harder', '-l0'];
  // A copy or a rename has a score after its status, and a second path.
  const entries = [
    ...(await git.run(['diff-tree', ...options, from, to])).matchAll(/[CR]\d+\0([^\0]+)\0[^\0]+\0|(\w)\0([^\0]+)\0/g),
  ];
  const adds = entries.some(([, , status]) => status !== 'D');
  return entries
    .flatMap(([, source, status, path]) => source ?? (adds && status === 'D' && path ? path : []))
    .map(readable);
}

/** One side's entries, as `update-index --index-info` reads them. */
export function indexInfo(differences: readonly Difference[], side: 'from' | 'to'): string[] {
  return differences.flatMap(({ path, [side]: entry }) => (entry ? [`${entry.mode} ${entry.oid}\t${path}`] : []));
}

export function isGitlink({ from, to }: Difference): boolean {
  return from?.mode === gitlinkMode || to?.mode === gitlinkMode;
}

/** Gives the command for any format of a diff that finds renames. Paths may follow it. */
export async function renameDiff(git: Git, from: string | undefined, to: string) {
  // The id of the empty tree depends on the repository's hash function.
  const start = from ?? (await git.line(['hash-object', '-t', 'tree', '--stdin']));
  const options = ['-r', '--find-renames', '--ignore-submodules=none'];
  return (format: string[]): string[] => ['diff-tree', ...options, ...format, '--end-of-options', start, to, '--'];
}

/** One side of a record of `--raw`. */
export function treeEntry(mode = '', oid = ''): TreeEntry | undefined {
  return mode === '000000' ? undefined : { mode, oid };
}

function parseRaw(output: string): Difference[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, fromMode, toMode, fromOid, toOid, path = '']) => ({
      path,
      from: treeEntry(fromMode, fromOid),
      to: treeEntry(toMode, toOid),
    }),
  );
}
