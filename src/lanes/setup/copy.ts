import { constants } from 'node:fs';
import { copyFile, mkdir, readlink, realpath, rm, stat, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { entryAt, exists, filterAsync, type GitPath, onDisk, parentsOf, readable, splitPath } from '../../git/paths.ts';
import { blockingParent } from '../integrate/blockers.ts';
import type { Context } from '../lanes.ts';
import type { Inventory } from '../records.ts';
import type { Lane } from '../worktree/lane.ts';

/** Copies the checkout's matching untracked files into a lane. Resolves with the patterns and files that were not copied. */
export async function copyIn(context: Context, lane: Lane, patterns: readonly string[]): Promise<string[]> {
  const { repo, git, records } = context;
  if (patterns.length === 0) return [];
  const pathspecs = patterns.map((pattern) => pathspecOf(repo.prefix, pattern));
  // Git never looks through a link to a folder, so nothing that it lists lies outside the checkout.
  const [tracked, ...matches] = await Promise.all([
    lane.git.records(['ls-files', '-z', '--', ...pathspecs]),
    ...pathspecs.map((pathspec) => git.records(['ls-files', '--cached', '--others', '-t', '-z', '--', pathspec])),
  ]);
  const untracked = matches.flat().flatMap((entry) => (entry.startsWith('? ') ? [entry.slice(2)] : []));
  const wanted = new Set(untracked);
  for (const path of tracked) wanted.delete(path);
  const pythons = await pythonEnvironmentsAround(repo.top, wanted);
  for (const path of wanted) if (pythons.some((folder) => path.startsWith(`${folder}/`))) wanted.delete(path);

  // Record the paths before copying, so that a kill cannot leave a copy that a snapshot would commit.
  await records.updateInventory(lane.top, { copied: [...wanted] });
  const failed = await filterAsync(wanted, async (path) => !(await copyOne(context, lane.top, path, wanted)));
  for (const path of failed) wanted.delete(path);
  const copiedContent = await hashCopies(context, lane, [...wanted]);
  await records.updateInventory(lane.top, { copied: [...wanted], copiedContent });
  return [...patterns.filter((_, at) => matches[at]?.length === 0), ...[...pythons, ...failed].map(readable)];
}

export async function removeFiles(top: string, paths: readonly GitPath[]): Promise<void> {
  for (const path of paths) {
    if ((await entryAt(top, path))?.isDirectory() === false) await rm(onDisk(top, path));
  }
}

/** The venvs and conda environments that hold any of these paths. A copy's scripts would still run the original. */
function pythonEnvironmentsAround(top: string, paths: Set<GitPath>): Promise<GitPath[]> {
  return filterAsync(
    new Set([...paths].flatMap(parentsOf)),
    async (folder) =>
      (await exists(onDisk(top, `${folder}/pyvenv.cfg`))) || exists(onDisk(top, `${folder}/conda-meta`)),
  );
}

/** Hashes the copied files. Links and empty files are left out: they hold no secret, and an agent may write the same. */
async function hashCopies({ layout }: Context, lane: Lane, paths: GitPath[]): Promise<Inventory['copiedContent']> {
  const files = await filterAsync(paths, async (path) => {
    const entry = await entryAt(lane.top, path);
    return entry?.isFile() === true && entry.size > 0;
  });
  if (files.length === 0) return undefined;
  const entries = await layout.withTempIndex(lane.git, [], async (git) => {
    // `--info-only` keeps the content out of the repository's objects.
    await git.run(['update-index', '--add', '--info-only', '-z', '--stdin'], files);
    return git.records(['ls-files', '--format=%(objectname)', '-z']);
  });
  return { start: lane.detachedAt ?? (await lane.git.line(['rev-parse', 'HEAD'])), blobs: [...new Set(entries)] };
}

function pathspecOf(prefix: string, pattern: string): string {
  const path = posix.normalize(pattern);
  if (/^(\/|~\/|\.\.(\/|$))/.test(path)) throw new Error(`copy names ${pattern}, which is outside the workspace`);
  return `:(glob)${posix.join(prefix.replace(/[\\*?[]/g, '\\$&'), path)}`;
}

async function copyOne({ repo, git }: Context, top: string, path: GitPath, all: Set<GitPath>): Promise<boolean> {
  git.signal?.throwIfAborted();
  const [source, target, [folder]] = [onDisk(repo.top, path), onDisk(top, path), splitPath(path)];
  const real = await realpath(source).catch(() => undefined);
  if (!real?.startsWith(posix.join(repo.top, repo.prefix, '/')) || !(await stat(source)).isFile()) return false;
  // An earlier task may have left a link here, which must not lead the copy out of the lane.
  if ((await blockingParent(top, path)) || (await entryAt(top, path))?.isDirectory()) return false;
  await mkdir(onDisk(top, folder), { recursive: true });
  await rm(target, { force: true });

  const link = (await entryAt(repo.top, path))?.isSymbolicLink() && (await readlink(source, 'latin1'));
  const staysALink = link && !posix.isAbsolute(link) && all.has(posix.join(folder, link));
  if (staysALink) await symlink(Buffer.from(link, 'latin1'), target);
  else await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  return true;
}
