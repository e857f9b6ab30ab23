import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';

/** Where a path leads, though it may not exist yet. `undefined` if that cannot be told, as with a dangling link. */
export function realPathOf(path: string, directory: string): string | undefined {
  // After a symlink, `..` leads elsewhere than it seems to, and an agent may expand `~`.
  if (path.split(sep).includes('..') || path.startsWith('~')) return undefined;
  try {
    return follow(resolve(directory, path));
  } catch {
    return undefined;
  }
}

/** The names that lead from `directory` down to a path, or `undefined` if the path is not inside it. */
export function segmentsInside(path: string, directory: string): string[] | undefined {
  const [top, destination] = [realPathOf('.', directory), realPathOf(path, directory)];
  if (top === undefined || destination === undefined) return undefined;
  const steps = relative(top, destination).split(sep);
  return steps[0] === '..' ? undefined : steps;
}

export function isSameDirectory(path: string, directory: string): boolean {
  return segmentsInside(path, directory)?.join() === '';
}

function follow(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(follow(dirname(path)), basename(path));
}
