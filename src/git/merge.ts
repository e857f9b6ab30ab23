import { commitTree, treeOf } from './commits.ts';
import { compareTrees } from './diff.ts';
import { type Git, recordsOf } from './git.ts';
import { type GitPath, readable } from './paths.ts';

/** An artifact's change, from the commit `base` to the commit `artifact`. */
export interface Change {
  base: string;
  artifact: string;
}

/** `ours` is the checkout's tree as a commit. After a conflict, `tree` has the markers in it. */
type Merge = { ours: string; tree: string } | { conflicts: GitPath[]; tree: string };

/**
 * A three-way merge in memory. Each side becomes a commit whose only parent is `base`, so that git takes that as the
 * merge base whatever the user has committed, amended or dropped since.
 */
export async function merge(git: Git, base: string, oursTree: string, theirsCommit: string): Promise<Merge> {
  const [ours, theirs] = await Promise.all([
    commitTree(git, oursTree, base, 'The checkout before'),
    treeOf(git, theirsCommit).then((tree) => commitTree(git, tree, base, 'The change')),
  ]);
  const command = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const exit = await git.attempt(command);
  const [tree, ...paths] = recordsOf(exit.stdout);
  // Exit code 1 is a conflict only when it comes with a tree.
  if (!tree || exit.code > 1) throw git.failure(command, exit);
  if (exit.code === 0) return { ours, tree };
  // A file that collides with a folder is reported as "<path>~<side>".
  const side = new RegExp(`~(${ours}|${theirs})$`);
  return { tree, conflicts: [...new Set(paths.map((path) => path.replace(side, '')))] };
}

/** The tree of `onto` with the change made to it, and nothing else that the change's base holds. */
export async function transplant(
  git: Git,
  { base, artifact }: Change,
  onto: string | undefined,
): Promise<{ tree: string; isNew: boolean; conflicts: string[] }> {
  const ours = onto ? await treeOf(git, onto) : await git.line(['mktree']);
  const merged = await merge(git, base, ours, artifact);
  const conflicts = 'conflicts' in merged ? merged.conflicts.map(readable) : [];
  return { tree: merged.tree, isNew: merged.tree !== ours, conflicts };
}

/** The files in which `commit` lacks a change. One that conflicts has been edited further, and does not count. */
export async function filesLacking(git: Git, change: Change, commit: string): Promise<string[]> {
  const { tree, conflicts } = await transplant(git, change, commit);
  return (await differingFiles(git, commit, tree)).filter((path) => !conflicts.includes(path));
}

export async function differingFiles(git: Git, from: string, to: string): Promise<string[]> {
  return (await compareTrees(git, from, to)).map(({ path }) => readable(path));
}

/** The files that have conflict markers in `commit`, and not the same number of them as in `base`. */
export async function markersIn(git: Git, base: string, commit: string): Promise<string[]> {
  const marker = '^(<{7}|>{7}) ';
  const search = ['diff-tree', '-r', '-z', '--name-only', '--find-renames', '--pickaxe-regex', `-S${marker}`];
  const changed = await git.records([...search, '--diff-filter=d', base, commit]);
  if (changed.length === 0) return [];
  // That search also finds the files from which markers were removed.
  const grep = ['grep', '-I', '-z', '--no-color', '--files-with-matches', '--extended-regexp', marker, commit];
  const exit = await git.attempt(grep);
  if (exit.code > 1) throw git.failure(grep, exit);
  const marked = new Set(recordsOf(exit.stdout));
  return changed.filter((path) => marked.has(`${commit}:${path}`)).map(readable);
}
