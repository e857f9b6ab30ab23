import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { Git } from '../../git/git.ts';
import { cleanEnvironment, GIT_CREDENTIALS } from '../../process/environment.ts';

export function pathFolders(): string[] {
  return [...new Set((process.env.PATH ?? '').split(delimiter).filter(isAbsolute))];
}

export function findProgram(name: string, folders: readonly string[] = pathFolders()): string | undefined {
  return folders
    .map((folder) => join(folder, name))
    .find((path) => may(path, constants.X_OK) && statSync(path).isFile());
}

export function may(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** The operator's git settings, without `GIT_DIR` and its like, which would point git at another repository. */
export function terminalGitEnvironment(): Record<string, string> {
  return cleanEnvironment(process.env, { inherit: [...GIT_CREDENTIALS, 'GIT_CONFIG_*'], secrets: [] });
}

/** Resolves with git's output, or with `undefined` if git answers no or fails. */
export function askGit(folder: string, ...args: string[]): Promise<string | undefined> {
  return Git.from(folder, terminalGitEnvironment())
    .porcelain(async (git) => (await git.raw(args)).replace(/\n$/, ''))
    .catch(() => undefined);
}
