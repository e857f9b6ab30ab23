import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isWithin, resolveLinks } from '../../../src/process/paths.ts';

/** The files of this name from `directory` up to the top of its worktree, nearest first. Outside git, only its own. */
export function findUpwards(directory: string, name: string): string[] {
  const folders = [directory];
  for (let folder = directory; !existsSync(join(folder, '.git')); folders.push(folder)) {
    if (folder === dirname(folder)) return [join(directory, name)].filter(existsSync);
    folder = dirname(folder);
  }
  return folders.map((folder) => join(folder, name)).filter(existsSync);
}

/** The folders that hold the worktree of `directory`, nearest first. Outside git there are none. */
function foldersAbove(directory: string): string[] {
  const [git] = findUpwards(directory, '.git');
  const folders: string[] = [];
  for (let folder = dirname(git ?? '/'); folder !== dirname(folder); folders.push(folder)) folder = dirname(folder);
  return folders;
}

/** For a harness that reads these files in every folder above its own: those that are above the checkout and not above a lane. */
export function instructionsLeftBehind(
  path: string,
  dataDir: string,
  names: readonly string[],
): { detail: string; remedy: string }[] {
  const files = foldersAbove(resolveLinks(path))
    .filter((folder) => !isWithin(folder, resolveLinks(dataDir)))
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter(existsSync);
  const detail = `it runs without ${files.join(', ')}, from above the repository`;
  const remedy = 'Copy what tasks need into the instructions in the repository, or into your own for all projects.';
  return files.length > 0 ? [{ detail, remedy }] : [];
}
