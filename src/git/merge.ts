import { commitTree, treeOf } from './commits.ts';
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

/** The files that have more conflict markers in `commit` than in `base`. */
export async function markersIn(git: Git, base: string, commit: string): Promise<string[]> {
  const added = ['diff-tree', '-r', '-z', '--name-only', '--pickaxe-regex', '-S^(<{7}|>{7}) [0-9a-f]{40}'];
  return (await git.records([...added, '--diff-filter=d', base, commit])).map(readable);
}
