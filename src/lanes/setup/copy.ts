import { constants } from 'node:fs';
import { copyFile, mkdir, readlink, realpath, rm, stat, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { entryAt, exists, filterAsync, type GitPath, onDisk, parentsOf, readable, splitPath } from '../../git/paths.ts';
import type { Repository } from '../../git/repository.ts';
import { isWithin, may } from '../../process/paths.ts';
import { blockingParent } from '../integrate/blockers.ts';
import type { Context } from '../lanes.ts';
import type { Inventory } from '../records.ts';
import type { Lane } from '../worktree/lane.ts';
import { findLocalFiles, type LocalFiles } from './local-files.ts';

/** Files that hold no secret, and whose content an agent may well be asked to write into a file of the project. */
const PUBLIC_FILE = /\.md$|\.nvmrc$|-versions?$/;

/**
 * Copies into a lane the checkout's untracked files that match `patterns`, and its `local` ones. Resolves with the
 * patterns and files that were not copied.
 */
export async function copyIn(
  context: Context,
  lane: Lane,
  patterns: readonly string[],
  local: LocalFiles = { names: [], secret: [] },
): Promise<string[]> {
  const { repo, git, records } = context;
  const pathspecs = patterns.map((pattern) => pathspecOf(repo.prefix, pattern));
  // Git never looks through a link to a folder, so nothing that it lists lies outside the checkout.
  const [found, ...matches] = await Promise.all([
    findLocalFiles(git, local),
    ...pathspecs.map((pathspec) => git.records(['ls-files', '--cached', '--others', '-t', '-z', '--', pathspec])),
  ]);
  const named = new Set(matches.flat().flatMap((entry) => (entry.startsWith('? ') ? [entry.slice(2)] : [])));
  const unmatched = patterns.filter((_, at) => matches[at]?.length === 0);
  const wanted = new Set([...named, ...found]);
  if (wanted.size === 0) return unmatched;
  for (const path of await lane.git.records(['ls-files', '-z'])) wanted.delete(path);
  const pythons = await pythonEnvironmentsAround(repo.top, wanted);
  for (const path of wanted) if (pythons.some((folder) => path.startsWith(`${folder}/`))) wanted.delete(path);

  // Record the paths before copying, so that a kill cannot leave a copy that a snapshot would commit.
  await records.updateInventory(lane.top, { copied: [...wanted] });
  const failed = await filterAsync(wanted, async (path) => {
    git.signal?.throwIfAborted();
    const source = named.has(path) ? namedSource(repo, path, wanted) : localSource(repo, path, wanted, lane, local);
    return !(await place(lane.top, path, await source));
  });
  for (const path of failed) wanted.delete(path);
  const mayBeSecret = [...wanted].filter((path) => named.has(path) || !PUBLIC_FILE.test(path));
  const copiedContent = await hashCopies(context, lane, mayBeSecret);
  await records.updateInventory(lane.top, { copied: [...wanted], copiedContent });
  return [...unmatched, ...[...pythons, ...failed].map(readable)];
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

/** A file to copy, or the target of a link to make. */
type Source = { file: Buffer } | { link: Buffer };

/** What `copy` names must be a file in the workspace. */
async function namedSource(repo: Repository, path: GitPath, all: Set<GitPath>): Promise<Source | undefined> {
  const file = onDisk(repo.top, path);
  const real = await realpath(file).catch(() => undefined);
  if (!real?.startsWith(posix.join(repo.top, repo.prefix, '/')) || !(await stat(file)).isFile()) return undefined;
  const link = (await entryAt(repo.top, path))?.isSymbolicLink() && (await readlink(file, 'latin1'));
  const staysALink = link && !posix.isAbsolute(link) && all.has(posix.join(splitPath(path)[0], link));
  return staysALink ? { link: Buffer.from(link, 'latin1') } : { file };
}

/** Instructions and skills are often links to a shared copy. Such a link leads to the same place, but never into the checkout. */
async function localSource(
  repo: Repository,
  path: GitPath,
  all: Set<GitPath>,
  lane: Lane,
  { secret }: LocalFiles,
): Promise<Source | undefined> {
  const file = onDisk(repo.top, path);
  const real = await realpath(file).catch(() => undefined);
  if (real === undefined || secret.includes(real)) return undefined;
  if (!isWithin(repo.top, real)) return { link: Buffer.from(real) };
  const target = Buffer.from(posix.relative(repo.top, real)).toString('latin1');
  const isLink = (await entryAt(repo.top, path))?.isSymbolicLink();
  if (isLink && ((await entryAt(lane.top, target)) || [...all].some((other) => isWithin(target, other)))) {
    return { link: Buffer.from(posix.relative(`/${splitPath(path)[0]}`, `/${target}`) || '.', 'latin1') };
  }
  return (await stat(file)).isFile() && may(real, constants.R_OK) ? { file } : undefined;
}

async function place(top: string, path: GitPath, source: Source | undefined): Promise<boolean> {
  // An earlier task may have left a link here, which must not lead the copy out of the lane.
  if (!source || (await blockingParent(top, path)) || (await entryAt(top, path))?.isDirectory()) return false;
  const target = onDisk(top, path);
  await mkdir(onDisk(top, splitPath(path)[0]), { recursive: true });
  await rm(target, { force: true });
  if ('link' in source) await symlink(source.link, target);
  else await copyFile(source.file, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  return true;
}
