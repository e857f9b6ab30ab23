import { link, open, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compareWithIndex, gitlinkMode, indexInfo } from '../../git/diff.ts';
import { type Git, recordsOf } from '../../git/git.ts';
import { entryAt, filterAsync, type GitPath, ifPresent, parentsOf } from '../../git/paths.ts';
import { ignoresCase, spellingIn } from '../../git/spelling.ts';
import type { Layout } from '../layout.ts';
import type { Inventory, Setup } from '../records.ts';
import { ignoredRoots } from '../setup/local-files.ts';
import { addAllReadable, isUnreadable } from './unreadable.ts';

/** Copied files stay out under any name, even if staged or no longer ignored. So does what set-up wrote, unless edited. */
export interface SnapshotOptions extends Partial<Inventory> {
  /** The working tree's index. The snapshot works on a copy, whose file times save reading unchanged files. */
  index: string | undefined;
  /** A commit whose files count for as long as they are on disk, even if they are now ignored. */
  since?: string;
  /** Takes edits that `update-index --skip-worktree` hides. In a user's checkout those are meant to stay private. */
  revealSkipped?: boolean;
  /**
   * Rejects if git fails on a file, rather than listing it as `unread`. That is the default with `revealSkipped`, since a
   * lane is overwritten on the strength of its snapshot.
   */
  strict?: boolean;
  /** Fills in `ignored`, which costs another visit to every folder. */
  listIgnored?: boolean;
}

/** A working tree as a git tree, and what did not fit into one. */
export interface Snapshot {
  tree: string;
  unmerged: GitPath[];
  /** Outside the sparse checkout or marked skip-worktree: the tree has the index's version of these. */
  skipped: GitPath[];
  /** The index marks files as assume-unchanged or skip-worktree, and the snapshot read them anyway. */
  hadHiddenFiles: boolean;
  /** The tree has a commit id for each of these, but no files. */
  submodules: GitPath[];
  /** Repositories that are not submodules. They are left out. */
  nested: GitPath[];
  /** Files and folders that could not be read, or kept changing. The tree has the index's version of these, if any. */
  unread: GitPath[];
  untracked: GitPath[];
  /** The ignored files that the tree lacks. A folder that holds nothing else stands for its files. */
  ignored: GitPath[];
}

/** The snapshot of a working tree that is known to hold this tree, and nothing that one cannot hold. */
export function plainSnapshot(tree: string): Snapshot {
  const none = { unmerged: [], skipped: [], submodules: [], nested: [], unread: [], untracked: [], ignored: [] };
  return { tree, hadHiddenFiles: false, ...none };
}

/** Reads a working tree as it is on disk. Nothing is written but objects. */
export function snapshot(worktree: Git, layout: Layout, options: SnapshotOptions): Promise<Snapshot> {
  return layout.withScratch(async (scratch) => {
    const copy = join(scratch, 'index');
    const git = worktree.withIndex(copy);
    const copied = options.index !== undefined && (await copyIndex(options.index, copy));
    if (!copied && options.since) await git.run(['read-tree', options.since]);

    const { strict = options.revealSkipped } = options;
    const unread = new Set<GitPath>();
    const addReadable = async (error: unknown, list: () => Promise<GitPath[]>): Promise<void> => {
      if (strict) throw error;
      const add = async (paths: GitPath[]): Promise<void> => {
        // Git is killed, and leaves its lock, if a file shrinks while it is mapped into memory.
        await rm(`${copy}.lock`, { force: true });
        await addFiles(git, paths);
      };
      for (const path of await addAllReadable(git.top, await list(), add)) unread.add(path);
    };
    const addChanged = ({ gitlinks }: { gitlinks: GitPath[] }): Promise<boolean> =>
      addTracked(git, gitlinks).catch((error) => addReadable(error, () => listChanged(git)).then(() => true));

    // Listing and adding each visit every file, so they run at once. What only reads uses a link to the old index.
    const original = worktree.withIndex(`${copy}.before`);
    await ifPresent(link(copy, `${copy}.before`)).catch(() => copyIndex(copy, `${copy}.before`));
    const entries = readIndex(original);
    const reading = [entries, listUntracked(original, unread), entries.then(addChanged)] as const;
    await Promise.allSettled(reading);
    let [{ unmerged, assumed, skipped, gitlinks }, untracked, removedAny] = await Promise.all(reading);

    // In a sparse checkout, skip-worktree means "not checked out", and git drops it by itself from files that are there.
    const reveal = options.revealSkipped && skipped.length > 0 && !(await isSparse(git));
    if (assumed.length > 0 || reveal) {
      const left = await readIndex(git);
      await updateIndex(git, ['--no-assume-unchanged'], left.assumed);
      if (reveal) await updateIndex(git, ['--no-skip-worktree'], left.skipped);
      removedAny = (await addChanged(left)) || removedAny;
    }
    await followCaseRenames(git);
    // A deleted file's index entry hides a repository that has taken its place, so list again.
    if (removedAny) untracked = await listUntracked(git, unread);

    const isRepository = (path: GitPath): boolean => path.endsWith('/');
    const withheld = new Set(options.copied);
    const newFiles = untracked.filter((path) => !isRepository(path) && !withheld.has(path));
    await addFiles(git, newFiles).catch((error) => addReadable(error, async () => newFiles));
    await updateIndex(git, ['--force-remove'], [...withheld]);
    const strays = options.since ? await reconcile(git, options.since, strict ? undefined : unread) : [];
    if (options.setup) await withholdSetupChanges(git, options.setup);
    if (options.copiedContent) await withholdCopies(git, options.copiedContent);

    return {
      tree: await git.line(['write-tree']),
      unmerged,
      skipped: reveal ? [] : skipped,
      hadHiddenFiles: reveal || assumed.length > 0,
      submodules: gitlinks.filter((path) => !strays.includes(path)),
      nested: [...untracked.filter(isRepository).map((path) => path.slice(0, -1)), ...strays],
      unread: [...unread].filter((path) => !withheld.has(path)).sort(),
      untracked: newFiles.filter((path) => !unread.has(path)),
      ignored: options.listIgnored ? await listIgnored(git) : [],
    };
  });
}

/**
 * Git distrusts entries that are as new as the index file itself. A copy with a later time would lose that, and with
 * it any edit that kept a file's size and fell in the same second.
 */
export async function copyIndex(from: string, to: string): Promise<boolean> {
  const source = await ifPresent(open(from));
  if (!source) return false;
  try {
    const seconds = Math.floor((await source.stat()).mtimeMs / 1000);
    await writeFile(to, await source.readFile());
    await utimes(to, seconds, seconds);
    return true;
  } finally {
    await source.close();
  }
}

export async function readIndex(git: Git): Promise<Record<'unmerged' | 'assumed' | 'skipped' | 'gitlinks', GitPath[]>> {
  // Each entry is "<tag> <mode> <oid> <stage>\t<path>". A tag in lower case means assume-unchanged.
  const listing = `\0${await git.run(['ls-files', '--stage', '-v', '-z'])}`;
  // Nearly all are ordinary files, which are passed over without making a string of each.
  const entries = [...listing.matchAll(/\0(?!H 1[02])([^\0]+)/g)].map(([, entry = '']) => entry);
  const pathsLike = (pattern: RegExp): GitPath[] => [
    ...new Set(entries.filter((entry) => pattern.test(entry)).map((entry) => entry.slice(entry.indexOf('\t') + 1))),
  ];
  return {
    unmerged: pathsLike(/^m/i),
    assumed: pathsLike(/^[hs]/),
    skipped: pathsLike(/^s/i),
    gitlinks: pathsLike(/^. 160000 /),
  };
}

/** Of a folder that it cannot open, git only warns. Those are added to `unread`. */
async function listUntracked(git: Git, unread: Set<GitPath>): Promise<GitPath[]> {
  const command = ['ls-files', '--others', '--exclude-standard', '-z'];
  const exit = await git.attempt(command);
  if (exit.code !== 0) throw git.failure(command, exit);
  for (const [, folder = ''] of exit.stderr.matchAll(
    /^warning: could not open directory '(.+)\/': Permission denied$/gm,
  )) {
    unread.add(Buffer.from(folder).toString('latin1'));
  }
  return recordsOf(exit.stdout);
}

async function listIgnored(git: Git): Promise<GitPath[]> {
  return (await ignoredRoots(git)).map((path) => path.replace(/\/$/, ''));
}

async function listChanged(git: Git, ...options: string[]): Promise<GitPath[]> {
  return [...new Set(await git.records(['diff-files', '--name-only', '--ignore-submodules=dirty', '-z', ...options]))];
}

/** Where the file system ignores case, git does not notice that `mv` has renamed `a` to `A`. This tells the index. */
export async function followCaseRenames(git: Git): Promise<void> {
  if (!(await ignoresCase(git.top))) return;
  const entries = (await git.records(['ls-files', '--stage', '-z'])).map((entry) => {
    const cut = entry.indexOf('\t') + 1;
    return { info: entry.slice(0, cut), path: entry.slice(cut) };
  });
  const withParents = (path: GitPath): GitPath[] => [...parentsOf(path), path];
  const known = new Set(entries.flatMap(({ path }) => withParents(path)));
  const spell = spellingIn(git.top);
  const renames: { from: GitPath; to: string }[] = [];
  for (const { info, path } of entries) {
    const spelled = await spell(path);
    if (spelled === path) continue;
    // A repository may hold both spellings, of which this disk can show only one. That is no rename.
    const old = withParents(path);
    const isRenamed = withParents(spelled).every((part) => old.includes(part) || !known.has(part));
    if (isRenamed) renames.push({ from: path, to: info + spelled });
  }
  if (renames.length === 0) return;
  await updateIndex(
    git,
    ['--force-remove'],
    renames.map(({ from }) => from),
  );
  await git.run(
    ['update-index', '-z', '--index-info'],
    renames.map(({ to }) => to),
  );
}

/**
 * Resolves with whether any file may be gone. `git add` is kept out of submodules, where it would run the filters of a
 * config that an agent can write, outside the sandbox.
 */
async function addTracked(git: Git, gitlinks: GitPath[]): Promise<boolean> {
  const among = async (paths: GitPath[], ...options: string[]): Promise<GitPath[]> =>
    paths.length > 0 ? (await listChanged(git, ...options)).filter((path) => paths.includes(path)) : [];
  const moved = await among(gitlinks);
  const gone = await among(moved, '--diff-filter=D');
  await updateIndex(git, ['--force-remove'], gone);
  await addFiles(
    git,
    moved.filter((path) => !gone.includes(path)),
  );
  const added = await git.run(
    ['add', '--update', '--sparse', '--verbose', '--pathspec-from-file=-', '--pathspec-file-nul'],
    gitlinks.filter((path) => !gone.includes(path)).map((path) => `:(exclude,literal)${path}`),
  );
  return moved.length > 0 || /^remove '/m.test(added);
}

async function withholdSetupChanges(git: Git, { commit, changes }: Setup): Promise<void> {
  if (changes.length === 0) return;
  const editedSince = new Set((await compareWithIndex(git, commit)).map(({ path }) => path));
  const untouched = changes.filter(({ path }) => !editedSince.has(path));
  const paths = untouched.map(({ path }) => path);
  await updateIndex(git, ['--force-remove'], paths);
  await git.run(['update-index', '-z', '--index-info'], indexInfo(untouched, 'from'));
}

async function withholdCopies(git: Git, { start, blobs }: NonNullable<Inventory['copiedContent']>): Promise<void> {
  const copied = new Set(blobs);
  const copies = (await compareWithIndex(git, start)).filter(({ from, to }) => !from && to && copied.has(to.oid));
  if (copies.length === 0) return;
  // Content that the commit also has is no secret, as when `.env` is still the same as `.env.example`.
  const known = new Set(await git.records(['ls-tree', '-r', '-z', '--object-only', start]));
  const secret = copies.filter(({ to }) => to && !known.has(to.oid)).map(({ path }) => path);
  await updateIndex(git, ['--force-remove'], secret);
}

/**
 * Corrects two ways in which an index misdescribes what happened since a commit. A file that was only untracked and
 * ignored has not been deleted. A repository that `git add` swept up has not become a submodule: these are returned.
 * Given `unread`, an untracked file that cannot be read is added to it and keeps the commit's version.
 */
async function reconcile(git: Git, since: string, unread?: Set<GitPath>): Promise<GitPath[]> {
  const differences = await compareWithIndex(git, since);
  const absent = differences.filter(({ to }) => !to);
  const closed = unread ? await filterAsync(absent, ({ path }) => isUnreadable(git.top, path)) : [];
  if (closed.length > 0) await git.run(['update-index', '-z', '--index-info'], indexInfo(closed, 'from'));
  for (const { path } of closed) unread?.add(path);
  const missing = absent.map(({ path }) => path).filter((path) => !unread?.has(path));
  const spell = spellingIn(git.top);
  const readded = await filterAsync(
    missing,
    async (path) => (await isFile(git.top, path)) && (await spell(path)) === path,
  );
  await addFiles(git, readded);

  const added = differences.filter(({ from, to }) => to?.mode === gitlinkMode && from?.mode !== gitlinkMode);
  if (added.length === 0) return [];
  const declared = await declaredSubmodules(git);
  const strays = added.map(({ path }) => path).filter((path) => !declared.includes(path));
  await updateIndex(git, ['--force-remove'], strays);
  return strays;
}

async function isFile(top: string, path: GitPath): Promise<boolean> {
  const entry = await entryAt(top, path);
  return entry !== undefined && (entry.isFile() || entry.isSymbolicLink());
}

async function declaredSubmodules(git: Git): Promise<GitPath[]> {
  const { stdout } = await git.attempt(['config', '--file=.gitmodules', '-z', '--get-regexp', '\\.path$']);
  return recordsOf(stdout).map((setting) => setting.slice(setting.indexOf('\n') + 1));
}

async function isSparse(git: Git): Promise<boolean> {
  return (await git.lineIfAny(['config', '--type=bool', 'core.sparseCheckout'])) === 'true';
}

/** `--remove` forgives a file that vanished after it was listed. */
function addFiles(git: Git, paths: GitPath[]): Promise<void> {
  return updateIndex(git, ['--add', '--replace', '--remove'], paths);
}

async function updateIndex(git: Git, options: string[], paths: GitPath[]): Promise<void> {
  if (paths.length > 0) await git.run(['update-index', ...options, '-z', '--stdin'], paths);
}
