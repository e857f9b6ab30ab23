import { chmod, constants, copyFile, lstat, mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { type GitPath, ifPresent, onDisk, readable, splitPath } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import type { Inventory } from '../records.ts';
import { isGenerated, isMixedFolder, marksGenerated } from './generated.ts';
import type { Lane } from './lane.ts';
import type { Snapshot } from './snapshot.ts';
import type { LaneWarning } from './warnings.ts';

interface Search {
  id: string;
  files: Snapshot;
  inventory: Inventory;
  /** The task offers changes, which may rely on the ignored files of the tasks before it. */
  hasArtifact: boolean;
  /** When the agent began. If that is not known, its ignored files cannot be told from older ones. */
  since: number | undefined;
}

/** Names what a task left in its lane that its snapshot lacks, and copies it to where it outlives the lane. */
export async function keepLeftOut(context: Context, lane: Lane, search: Search): Promise<LaneWarning[]> {
  const { ignored, special } = await findUnlisted(lane, search);
  const unread = search.files.unread.filter((path) => !special.includes(path));
  const warnings: LaneWarning[] = [];
  for (const [code, paths] of [
    ['ignored_files', ignored],
    ['unread_in_lane', unread],
  ] as const) {
    if (paths.length === 0) continue;
    const folder = await context.layout.folder('rescued', `${search.id}-files`);
    let isKept = true;
    for (const path of paths) {
      lane.git.signal?.throwIfAborted();
      // A file that cannot be copied costs neither the others nor the artifact, but the row must not say that all are kept.
      await copyOut(lane.top, folder, path).catch(() => {
        isKept = false;
      });
    }
    warnings.push({ code, paths: paths.map(readable), keptAt: isKept ? folder : undefined });
    if (isKept && code === 'ignored_files') await rememberLeftOut(context, lane, search.inventory, paths);
  }
  if (special.length > 0) warnings.push({ code: 'special_files', paths: special.map(readable) });
  return warnings;
}

/** A store that fails must not cost the artifact. The files then stay in the lane, like any other ignored file. */
async function rememberLeftOut(
  { records }: Context,
  { top }: Lane,
  { leftOut, copied }: Inventory,
  found: GitPath[],
): Promise<void> {
  const paths = [...new Set([...(leftOut?.paths ?? []), ...found])].filter((path) => !copied.includes(path));
  await records.updateInventory(top, { leftOut: { owner: records.ownerOf(top), paths } }).catch(() => {});
}

/** The new or changed ignored files, and the sockets and pipes, which no git command lists. */
async function findUnlisted({ git, top }: Lane, { files, inventory, hasArtifact, since }: Search) {
  const ignoredRoots = new Set([...files.ignored, ...inventory.copied]);
  const earlier = new Set(hasArtifact ? inventory.leftOut?.paths : []);
  const passedOver = new Set(['.git', ...files.nested, ...files.submodules]);
  const found = { ignored: [] as GitPath[], special: [] as GitPath[] };
  const isNew = async (path: GitPath): Promise<boolean> => {
    // The change time, unlike the modification time, is also new after `mv`, `cp -p` and `tar`.
    const entry = await lstat(onDisk(top, path)).catch(() => undefined);
    return since !== undefined && entry !== undefined && entry.ctimeMs >= since;
  };

  async function walk(folder: GitPath, isInIgnored: boolean, isMixed = false): Promise<void> {
    git.signal?.throwIfAborted();
    const entries = await readdir(onDisk(top, folder), { encoding: 'latin1', withFileTypes: true }).catch(
      () => undefined,
    );
    if (!entries && isInIgnored && (await isNew(folder))) found.ignored.push(folder.slice(0, -1));
    const siblings = entries?.map(({ name }) => name) ?? [];
    if (isInIgnored && siblings.some(marksGenerated)) return;
    const place = { siblings, isTop: folder === '', isMixed };
    for (const entry of entries ?? []) {
      const path = folder + entry.name;
      const isIgnored = isInIgnored || ignoredRoots.has(path);
      if (passedOver.has(path) || (isIgnored && isGenerated(entry, place))) continue;
      if (entry.isDirectory()) await walk(`${path}/`, isIgnored, isMixedFolder(entry.name, place));
      else if (entry.isFile() || entry.isSymbolicLink()) {
        if (isIgnored && (earlier.has(path) || (await isNew(path)))) found.ignored.push(path);
      } else if (!isIgnored && (await isNew(path))) found.special.push(path);
    }
  }
  await walk('', false);
  return { ignored: found.ignored.sort(), special: found.special.sort() };
}

/** Copies a file, link or folder. What its owner may not read is made readable for as long as that takes. */
async function copyOut(top: string, folder: string, path: GitPath): Promise<void> {
  const [source, target] = [onDisk(top, path), onDisk(folder, path)];
  const entry = await ifPresent(lstat(source));
  if (!entry) return;
  await mkdir(onDisk(folder, splitPath(path)[0]), { recursive: true });
  if (!entry.isDirectory()) await rm(target, { force: true });
  if (entry.isSymbolicLink()) return symlink(await readlink(source, 'buffer'), target);
  const needed = entry.isDirectory() ? 0o500 : 0o400;
  const isLocked = (entry.mode & needed) !== needed;
  if (isLocked) await chmod(source, entry.mode | needed);
  try {
    if (entry.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    if (!entry.isDirectory()) return;
    for (const name of await readdir(source, 'latin1')) await copyOut(top, folder, `${path}/${name}`);
  } finally {
    if (isLocked) await chmod(source, entry.mode);
  }
}
