import { chmod, copyFile, mkdir, readdir, readFile, rename, rm, rmdir, symlink, unlink } from 'node:fs/promises';
import { entryAt, type GitPath, ifPresent, onDisk, parentsOf, splitPath } from '../../git/paths.ts';
import { ignoresCase, spellingIn } from '../../git/spelling.ts';
import { blockingParent, filesAt } from './blockers.ts';
import { type FileState, flush, isSame, stateOf } from './files.ts';
import type { Entry, Folder, Journal, Step } from './journal.ts';

/** The checkout being written, the journal that has the bytes, and the folders that are being brought back. */
interface Target {
  top: string;
  journal: Journal;
  folders: Map<GitPath, number>;
}

/**
 * Writes all of an entry's steps, or none. If someone changes a path meanwhile, it rolls back and returns that path.
 * `folders` are kept even when they end up empty, and get their old permissions if they have to be made again.
 */
export async function apply(journal: Journal, entry: Entry, folders: Folder[]): Promise<GitPath | undefined> {
  const target = targetOf(journal, entry, folders);
  await journal.write(entry);
  try {
    for (const step of removalsFirst(entry.steps)) {
      if (await applyStep(target, step)) continue;
      await rollBack(journal, entry);
      return step.path;
    }
    await pruneFolders(target, entry.steps);
    await respellFolders(target, entry.steps);
    await journal.write({ ...entry, state: 'applied' });
    return undefined;
  } catch (error) {
    await rollBack(journal, entry);
    throw error;
  }
}

/** Puts back whatever part of an entry was written. It can itself be interrupted and run again. */
export async function rollBack(journal: Journal, entry: Entry): Promise<Entry> {
  const target = targetOf(journal, entry, entry.folders);
  const steps = entry.steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
  for (const path of new Set(steps.map((step) => temporaryFor(target, step.path)))) {
    if (await entryAt(target.top, path)) await unlink(onDisk(target.top, path));
  }
  const leftAlone: GitPath[] = [];
  const spell = spellingIn(target.top);
  for (const step of removalsFirst(steps)) {
    // Where the file system ignores case, the file that answers to a new name may still be the one with the old name.
    const isOldFile = !step.after && splitPath(await spell(step.path))[1] !== splitPath(step.path)[1];
    const neverWritten = isOldFile || isSame(await currentState(target.top, step.path), step.after);
    if (!neverWritten && !(await applyStep(target, step))) leftAlone.push(step.path);
  }
  await pruneFolders(target, steps);
  await respellFolders(target, steps);
  const rolledBack: Entry = { ...entry, state: 'rolled_back', leftAlone };
  await journal.write(rolledBack);
  return rolledBack;
}

function targetOf(journal: Journal, { top }: Entry, folders: Folder[]): Target {
  return { top, journal, folders: new Map(folders.map(({ path, mode }) => [path, mode])) };
}

/** Removals come first, since a file may be replaced by a folder, or a folder by a file. */
function removalsFirst(steps: Step[]): Step[] {
  return [...steps.filter((step) => !step.after), ...steps.filter((step) => step.after)];
}

/** Resolves with `false` if the path is no longer as the step expects. That is checked just before the write. */
async function applyStep(target: Target, { path, before, after }: Step): Promise<boolean> {
  const { top } = target;
  const isAsExpected = async (): Promise<boolean> => isSame(await currentState(top, path), before);
  if (!after) {
    if (!(await isAsExpected())) return false;
    await rm(onDisk(top, path), { force: true });
    return true;
  }
  if (!(await makeRoom(target, path))) return false;
  const temporary = onDisk(top, temporaryFor(target, path));
  await restoreFromJournal(target.journal, after, temporary);
  const expected = await isAsExpected();
  await (expected ? rename(temporary, onDisk(top, path)) : unlink(temporary));
  return expected;
}

/** A file system that caches names may still list `A` after `a` was removed, and admit only on opening that it is gone. */
function currentState(top: string, path: GitPath): Promise<FileState | undefined> {
  return ifPresent(stateOf(top, path));
}

function temporaryFor({ journal }: Target, path: GitPath): GitPath {
  return splitPath(path)[0] + journal.temporaryName;
}

async function restoreFromJournal(journal: Journal, state: FileState, file: Buffer): Promise<void> {
  if (state.kind === 'link') return symlink(await readFile(journal.contentOf(state)), file);
  await copyFile(journal.contentOf(state), file);
  await flush(file);
  await chmod(file, state.mode);
}

/** Makes the parents of a path and clears empty folders from it. False if a file stands in the way of either. */
async function makeRoom({ top, folders }: Target, path: GitPath): Promise<boolean> {
  if (await blockingParent(top, path)) return false;
  for (const parent of parentsOf(path)) {
    if (await entryAt(top, parent)) continue;
    const mode = folders.get(parent);
    await mkdir(onDisk(top, parent), { mode });
    // `mkdir` applies the umask to its mode.
    if (mode !== undefined) await chmod(onDisk(top, parent), mode);
  }
  if (!(await entryAt(top, path))?.isDirectory()) return true;
  if ((await filesAt(top, path)).length > 0) return false;
  await removeEmptyTree(top, path);
  return true;
}

/** Uses only `rmdir`, which cannot delete a file that has just appeared. */
async function removeEmptyTree(top: string, folder: GitPath): Promise<void> {
  for (const name of await readdir(onDisk(top, folder), 'latin1')) await removeEmptyTree(top, `${folder}/${name}`);
  await rmdir(onDisk(top, folder));
}

/** Where the file system ignores case, files that move from `a/` to `A/` land in the old folder, so that is renamed. */
async function respellFolders({ top }: Target, steps: Step[]): Promise<void> {
  if (!(await ignoresCase(top))) return;
  const foldersOf = (some: Step[]): Set<GitPath> => new Set(some.flatMap(({ path }) => parentsOf(path)));
  const vacated = foldersOf(steps.filter(({ after }) => !after));
  const spell = spellingIn(top);
  const renames: [GitPath, GitPath][] = [];
  for (const folder of foldersOf(steps.filter(({ after }) => after))) {
    const spelled = await spell(folder);
    if (spelled !== folder && vacated.has(spelled)) renames.push([spelled, folder]);
  }
  for (const [from, to] of renames) await rename(onDisk(top, from), onDisk(top, to));
}

/** Like git, drops the folders that removals left empty. This runs last, so that no folder is removed and made again. */
async function pruneFolders({ top, folders }: Target, steps: Step[]): Promise<void> {
  const around = new Set(steps.filter((step) => !step.after).flatMap((step) => parentsOf(step.path)));
  for (const folder of [...around].sort().reverse()) {
    if (folders.has(folder) || !(await entryAt(top, folder))?.isDirectory()) continue;
    // `rmdir` fails if the folder is not empty, or not ours to remove.
    await rmdir(onDisk(top, folder)).catch(() => undefined);
  }
}
