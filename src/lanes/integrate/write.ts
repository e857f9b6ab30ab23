import {
  chmodSync,
  closeSync,
  fchmodSync,
  fsync,
  mkdirSync,
  openSync,
  renameSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { chmod, copyFile, readdir, rmdir } from 'node:fs/promises';
import { promisify } from 'node:util';
import { type GitPath, ifPresent, onDisk, splitPath } from '../../git/paths.ts';
import type { Walk } from '../../git/walk.ts';
import { filesAt } from './blockers.ts';
import { type FileState, flush, isSame, removeIfPresent, stateOf } from './files.ts';
import type { Journal, Step } from './journal.ts';

/** The disk flushes many files at once in little more time than one. */
const FILES_AT_ONCE = 128;
/** Drafts take room beside the files that they replace, and a roll-back may have to run on a disk that is nearly full. */
const BYTES_AT_ONCE = 1_000_000;

const flushOpen = promisify(fsync);

/** The checkout being written, the journal that has the bytes, and the folders that are being brought back. */
export interface Target {
  walk: Walk;
  journal: Journal;
  folders: Map<GitPath, number>;
}

/** A step with its place in the entry, which names its draft. */
export type Numbered = Step & { at: number };

/** Carries out removals, and yields each path that is no longer as its step expects. */
export async function* removeFiles({ walk }: Target, steps: Step[]): AsyncGenerator<GitPath> {
  for (const batch of batchesOf(steps)) {
    const changed = await walk.filter(batch, async ({ path, before }) => {
      if (!(await isAs(walk, path, before))) return true;
      removeIfPresent(onDisk(walk.top, path));
      return false;
    });
    walk.forgetFolders();
    yield* changed.map(({ path }) => path);
  }
}

/**
 * Writes each file as a draft, waits for the disk, and renames it into place. It yields each path that is no longer as its
 * step expects, which is checked just before the rename.
 */
export async function* writeFiles(target: Target, steps: Numbered[]): AsyncGenerator<GitPath> {
  const { walk } = target;
  for (const batch of batchesOf(steps)) {
    const blocked = new Set(await walk.filter(batch, async ({ path }) => !(await makeRoom(target, path))));
    yield* [...blocked].map(({ path }) => path);
    const drafted = batch.filter((step) => !blocked.has(step));
    await writeDrafts(target, drafted);
    const changed = await walk.filter(drafted, async (step) => {
      const draft = onDisk(walk.top, draftFor(target, step));
      const isExpected = await isAs(walk, step.path, step.before);
      if (isExpected) renameSync(draft, onDisk(walk.top, step.path));
      else unlinkSync(draft);
      return !isExpected;
    });
    yield* changed.map(({ path }) => path);
  }
}

export async function removeDrafts(target: Target, steps: Numbered[]): Promise<void> {
  const { walk } = target;
  // The first release gave all drafts in a folder one name, with no number.
  const drafts = new Set(steps.flatMap((step) => [draftFor(target, step), draftFor(target, { path: step.path })]));
  await walk.each(drafts, (draft) => walk.entryAt(draft) && unlinkSync(onDisk(walk.top, draft)));
}

/** A file system that caches names may still list `A` after `a` was removed, and admit only on opening that it is gone. */
export async function isAs(walk: Walk, path: GitPath, state: FileState | undefined): Promise<boolean> {
  return isSame(await ifPresent(stateOf(walk, path)), state);
}

/** A file that is not packed may be of any size, so it ends its batch. */
function* batchesOf<T extends Step>(steps: T[]): Generator<T[]> {
  const batch: T[] = [];
  let bytes = 0;
  for (const step of steps) {
    if (step.after) bytes += step.after.packed?.[1] ?? BYTES_AT_ONCE;
    if (batch.push(step) < FILES_AT_ONCE && bytes < BYTES_AT_ONCE) continue;
    yield batch.splice(0);
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

/** A draft is in its file's own folder, because a rename cannot cross file systems. */
function draftFor({ journal }: Target, { path, at }: { path: GitPath; at?: number }): GitPath {
  return splitPath(path)[0] + journal.draftName(at);
}

async function writeDrafts(target: Target, steps: Numbered[]): Promise<void> {
  const { walk, journal } = target;
  const opened: number[] = [];
  try {
    await walk.each(steps, async (step) => {
      const { after } = step;
      if (!after) return;
      const draft = onDisk(walk.top, draftFor(target, step));
      if (after.kind === 'link') return symlinkSync(journal.contentOf(after), draft);
      if (!after.packed) {
        await copyFile(journal.fileOf(after), draft);
        await flush(draft);
        return chmod(draft, after.mode);
      }
      const file = openSync(draft, 'wx', 0o600);
      opened.push(file);
      writeFileSync(file, journal.contentOf(after));
      fchmodSync(file, after.mode);
    });
    const flushes = opened.map((file) => flushOpen(file));
    // No file may be closed while its flush is still queued.
    await Promise.allSettled(flushes);
    await Promise.all(flushes);
  } finally {
    for (const file of opened) closeSync(file);
  }
}

/** Makes the parents of a path and clears empty folders from it. False if a file stands in the way of either. */
async function makeRoom({ walk, folders }: Target, path: GitPath): Promise<boolean> {
  for (let parent = walk.firstNonFolder(path); parent; parent = walk.firstNonFolder(path)) {
    if (!parent.isMissing) return false;
    const mode = folders.get(parent.path);
    mkdirSync(onDisk(walk.top, parent.path), { mode });
    // `mkdir` applies the umask to its mode.
    if (mode !== undefined) chmodSync(onDisk(walk.top, parent.path), mode);
    walk.forgetFolders();
  }
  if (!walk.entryAt(path)?.isDirectory()) return true;
  if ((await filesAt(walk, path)).length > 0) return false;
  await removeEmptyTree(walk.top, path);
  walk.forgetFolders();
  return true;
}

/** Uses only `rmdir`, which cannot delete a file that has just appeared. */
async function removeEmptyTree(top: string, folder: GitPath): Promise<void> {
  for (const name of await readdir(onDisk(top, folder), 'latin1')) await removeEmptyTree(top, `${folder}/${name}`);
  await rmdir(onDisk(top, folder));
}
