import { accessSync, constants, type Dirent, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  return `${path}/`.startsWith(join(folder, '/'));
}

/** The absolute folders of a list such as `PATH`. */
export function foldersOf(list: string | undefined): string[] {
  return [...new Set(list?.split(delimiter).filter(isAbsolute))];
}

export function pathFolders(): string[] {
  return foldersOf(process.env.PATH);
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

/** Follows the links in an absolute path, whose last parts need not exist. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return join(resolveLinks(dirname(path)), basename(path));
  }
}

/** A folder that cannot be read counts as empty, since a task's processes cannot read it either. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A file that cannot be read counts as empty, for the same reason. */
export function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
