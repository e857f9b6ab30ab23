import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { cleanEnvironment } from '../../process/environment.ts';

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

/** It leaves out `GIT_DIR` and its like, which would point git at another repository. */
export function gitEnvironment(): Record<string, string> {
  return cleanEnvironment(process.env, { inherit: ['GIT_CONFIG_*'], secrets: [] });
}

/** Puts a question to git. `undefined` means no. */
export async function askGit(folder: string, ...args: string[]): Promise<string | undefined> {
  const env = { ...gitEnvironment(), GIT_OPTIONAL_LOCKS: '0' };
  const { failed, stdout } = await execa('git', args, { cwd: folder, env, extendEnv: false, reject: false });
  return failed ? undefined : stdout;
}
