import { rename, rmdir } from 'node:fs/promises';
import { foldersOf, type GitPath, onDisk, splitPath } from '../../git/paths.ts';
import { ignoresCase, spellingIn } from '../../git/spelling.ts';
import { Walk } from '../../git/walk.ts';
import type { Entry, Folder, Journal, Step } from './journal.ts';
import { isAs, type Numbered, removeDrafts, removeFiles, type Target, writeFiles } from './write.ts';

/**
 * Writes all of an entry's steps, or none. If someone changes a path meanwhile, it rolls back and returns that path.
 * `folders` are kept even when they end up empty, and get their old permissions if they have to be made again.
 */
export async function apply(journal: Journal, entry: Entry, folders: Folder[]): Promise<GitPath | undefined> {
  const target = targetOf(journal, entry, folders);
  const steps = entry.steps.map((step, at) => ({ ...step, at }));
  await journal.write(entry);
  try {
    for await (const changed of carryOut(target, steps)) {
      await rollBack(journal, entry);
      return changed;
    }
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
  const steps = entry.steps.map(({ path, before, after }, at) => ({ path, before: after, after: before, at }));
  await removeDrafts(target, steps);
  const spell = spellingIn(entry.top);
  const wasWritten = async ({ path, after }: Step): Promise<boolean> => {
    // Where the file system ignores case, the file that answers to a new name may still be the one with the old name.
    const isOldFile = !after && splitPath(await spell(path))[1] !== splitPath(path)[1];
    return !isOldFile && !(await isAs(target.walk, path, after));
  };
  const leftAlone: GitPath[] = [];
  for await (const changed of carryOut(target, steps, wasWritten)) leftAlone.push(changed);
  const rolledBack: Entry = { ...entry, state: 'rolled_back', leftAlone };
  await journal.write(rolledBack);
  return rolledBack;
}

function targetOf(journal: Journal, { top }: Entry, folders: Folder[]): Target {
  return { walk: new Walk(top), journal, folders: new Map(folders.map(({ path, mode }) => [path, mode])) };
}

/** Yields each path that is no longer as its step expects, and leaves that path alone. */
async function* carryOut(
  target: Target,
  steps: Numbered[],
  isDue: (step: Step) => Promise<boolean> | boolean = () => true,
): AsyncGenerator<GitPath> {
  // Removals come first, since a file may be replaced by a folder, or a folder by a file.
  yield* removeFiles(target, await target.walk.filter(steps, (step) => !step.after && isDue(step)));
  yield* writeFiles(target, await target.walk.filter(steps, (step) => !!step.after && isDue(step)));
  await pruneFolders(target, steps);
  await respellFolders(target, steps);
}

/** Where the file system ignores case, files that move from `a/` to `A/` land in the old folder, so that is renamed. */
async function respellFolders({ walk: { top } }: Target, steps: Step[]): Promise<void> {
  if (!(await ignoresCase(top))) return;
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
async function pruneFolders({ walk, folders }: Target, steps: Step[]): Promise<void> {
  const around = foldersOf(steps.filter(({ after }) => !after));
  for (const folder of [...around].sort().reverse()) {
    if (folders.has(folder) || !walk.entryAt(folder)?.isDirectory()) continue;
    // `rmdir` fails if the folder is not empty, or not ours to remove.
    await rmdir(onDisk(walk.top, folder)).catch(() => undefined);
  }
}
