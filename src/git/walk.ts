import { lstatSync, type Stats } from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import { type GitPath, isAbsence, onDisk, parentsOf } from './paths.ts';

/** How long a walk keeps the event loop, and how long it trusts that a folder is still one. */
const STRETCH_MS = 10;

/**
 * Visits very many paths of a working tree. A call through Node's thread pool costs ten times the system call, so a walk
 * makes them directly, and lets the rest of the bot run between short stretches.
 */
export class Walk {
  readonly top: string;
  readonly #folders = new Set<GitPath>();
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
  firstNonFolder(path: GitPath): { path: GitPath; isMissing: boolean } | undefined {
    if (performance.now() - this.#foldersSince > STRETCH_MS) this.forgetFolders();
    if (this.#folders.has(path.slice(0, Math.max(0, path.lastIndexOf('/'))))) return undefined;
    for (const parent of parentsOf(path).filter((one) => !this.#folders.has(one))) {
      const entry = this.#lstat(parent);
      if (!entry?.isDirectory()) return { path: parent, isMissing: !entry };
      this.#folders.add(parent);
    }
    return undefined;
  }

  /** Call it after removing a folder. */
  forgetFolders(): void {
    this.#folders.clear();
    this.#foldersSince = performance.now();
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
