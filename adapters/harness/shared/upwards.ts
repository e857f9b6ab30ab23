import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The files of this name from `directory` up to the top of its worktree, nearest first. Outside git, only its own. */
export function findUpwards(directory: string, name: string): string[] {
  const folders = [directory];
  for (let folder = directory; !existsSync(join(folder, '.git')); folders.push(folder)) {
    if (folder === dirname(folder)) return [join(directory, name)].filter(existsSync);
    folder = dirname(folder);
  }
  return folders.map((folder) => join(folder, name)).filter(existsSync);
}
