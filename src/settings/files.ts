import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SettingsError } from './check.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The package's own folder, whether this file runs from `src` or from `dist`. */
export const PACKAGE_ROOT: string = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

/** Where a config is looked for when none is named, in order. */
export function configPlaces(env: Environment): string[] {
  const folder = env.XDG_CONFIG_HOME || join(homeOf(env), '.config');
  return [resolve('threadlane.yaml'), join(folder, 'threadlane', 'threadlane.yaml')];
}

export function defaultDataDir(env: Environment): string {
  return resolve(env.XDG_DATA_HOME || join(homeOf(env), '.local', 'share'), 'threadlane');
}

export function resolvePath(path: string, folder: string, env: Environment): string {
  return path === '~' || path.startsWith('~/') ? join(homeOf(env), path.slice(1)) : resolve(folder, path);
}

const READ_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'expected a file, but this is a folder',
  EACCES: 'no permission to read it',
};

/** Reads text as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. */
export function readText(file: string): string {
  let content: Buffer;
  try {
    content = readFileSync(file);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new SettingsError(`${file}: ${READ_ERRORS[code] ?? message}`);
  }
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[content.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(content).replace(/\r\n?/g, '\n');
  } catch {
    throw new SettingsError(`${file}: expected text in UTF-8`);
  }
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Shortens a path in the home folder to `~/…`, which `resolvePath` expands again. */
export function fromHome(path: string, env: Environment): string {
  const home = join(homeOf(env), '/');
  return path.startsWith(home) ? `~/${path.slice(home.length)}` : path;
}

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

function findPackageRoot(folder: string): string {
  return existsSync(join(folder, 'package.json')) || folder === dirname(folder)
    ? folder
    : findPackageRoot(dirname(folder));
}
