import { lstatSync, type Stats } from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import { type GitPath, isAbsence, onDisk } from './paths.ts';

/** How long a walk keeps the event loop, and how long it trusts what it has seen of a folder. */
const STRETCH_MS = 10;

interface NonFolder {
  path: GitPath;
  isMissing: boolean;
}

/**
 * Visits very many paths of a working tree. A call through Node's thread pool costs ten times the system call, so a walk
 * makes them directly, and lets the rest of the bot run between short stretches.
 */
export class Walk {
  readonly top: string;
  /** For each folder that was asked about, what keeps it from being one, if anything. */
  readonly #folders = new Map<GitPath, NonFolder | undefined>();
  #foldersSince = 0;
  #runningSince = performance.now();

  constructor(top: string) {
    this.top = top;
  }

  async each<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
    for (const item of items) {
      await visit(item);
      if (performance.now() - this.#runningSince < STRETCH_MS) continue;
      await breathe();
      this.#runningSince = performance.now();
    }
  }

  async filter<T>(items: Iterable<T>, test: (item: T) => boolean | Promise<boolean>): Promise<T[]> {
    const passed: T[] = [];
    await this.each(items, async (item) => (await test(item)) && passed.push(item));
    return passed;
  }

  /** What is at a path as git sees it: a link is never followed, not even among the parents. */
  entryAt(path: GitPath): Stats | undefined {
    return this.firstNonFolder(path) ? undefined : this.#lstat(path);
  }

  /** The outermost parent of a path that is missing, or that is a file or a link. */
  firstNonFolder(path: GitPath): NonFolder | undefined {
    const cut = path.lastIndexOf('/');
    if (cut < 0) return undefined;
    if (performance.now() - this.#foldersSince > STRETCH_MS) this.forgetFolders();
    const folder = path.slice(0, cut);
    if (!this.#folders.has(folder))
      this.#folders.set(folder, this.firstNonFolder(folder) ?? this.#unlessFolder(folder));
    return this.#folders.get(folder);
  }

  /** Call it after making or removing a folder, or a file that stood in a folder's place. */
  forgetFolders(): void {
    this.#folders.clear();
    this.#foldersSince = performance.now();
  }

  #unlessFolder(path: GitPath): NonFolder | undefined {
    const entry = this.#lstat(path);
    return entry?.isDirectory() ? undefined : { path, isMissing: !entry };
  }

  #lstat(path: GitPath): Stats | undefined {
    try {
      return lstatSync(onDisk(this.top, path), { throwIfNoEntry: false });
    } catch (error) {
      if (isAbsence(error)) return undefined;
      throw error;
    }
  }
}
