import { constants } from 'node:fs';
import { lstat, open, realpath } from 'node:fs/promises';
import { basename, join, relative, resolve, sep } from 'node:path';
import { readable } from '../../git/paths.ts';
import type { Context } from '../../lanes/lanes.ts';
import type { Task } from '../../model/task.ts';
import { outputFolder, UPLOADS } from './folder.ts';
import { type Host, hiddenFrom, type IsHidden } from './hidden.ts';

/** Why a file does not go out. */
export type Withheld = 'outside' | 'hidden' | 'copied' | 'too_large';

/** The files of a task that may be sent to chat: those inside its lane or its output folder, but no secret and none from `copy`. */
export class Reach {
  readonly #top: string;
  readonly #context: Context | undefined;
  readonly #roots: string[];
  /** What a relative path may start from. An agent's paths start from its folder, and a board's from the top. */
  readonly #starts: string[];
  readonly #isHidden: IsHidden;

  /** Without git there is no `context`, and the workspace stands for the lane. */
  constructor(task: Task, host: Host, context: Context | undefined) {
    const { id, origin, workspace } = task;
    this.#top = origin?.worktree ?? workspace.path;
    this.#context = context;
    this.#roots = [this.#top, outputFolder(host.config.dataDir, id)];
    const directory = join(this.#top, context?.repo.prefix ?? '');
    this.#starts = [directory, ...this.#roots];
    this.#isHidden = hiddenFrom(task, directory, host);
  }

  /** The entry that a path names, anywhere, unless it is a folder. */
  async find(path: string): Promise<string | undefined> {
    for (const start of this.#starts) {
      const entry = await lstat(resolve(start, path)).catch(() => undefined);
      if (entry && !entry.isDirectory()) return resolve(start, path);
    }
    return undefined;
  }

  /** By its spelling alone. Only `read` knows where it leads. */
  holds(path: string): boolean {
    return this.#roots.some((root) => isInside(root, path));
  }

  /** The path as a person would give it to `get`. */
  shorten(path: string): string {
    const root = this.#roots.findLast((one) => isInside(one, path));
    return root ? relative(root, path) : basename(path);
  }

  async read(path: string): Promise<Buffer | Withheld> {
    const real = await realpath(path).catch(() => undefined);
    const roots = (await this.#realRoots()).filter((root) => real && isInside(root, real));
    if (!real || roots.length === 0) return 'outside';
    if (roots.every((root) => this.#isHidden(real, root))) return 'hidden';
    // Without O_NONBLOCK, a pipe would not open until something wrote to it.
    const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const opened = await file.stat();
      // A running agent may have swapped a folder for a link since the check, and a hard link may lead anywhere.
      const isSame = (await realpath(real)) === real && (await lstat(real)).ino === opened.ino;
      if (!isSame || !opened.isFile() || opened.nlink > 1) return 'outside';
      if (opened.size > UPLOADS.bytes) return 'too_large';
      const content = await file.readFile();
      return (await this.#isCopy(real, content)) ? 'copied' : content;
    } finally {
      await file.close();
    }
  }

  /** A root that has itself become a link leads elsewhere. */
  async #realRoots(): Promise<string[]> {
    const real = async (root: string) =>
      (await lstat(root).catch(() => undefined))?.isDirectory() ? realpath(root) : [];
    return (await Promise.all(this.#roots.map(real))).flat();
  }

  /** A file from `copy` is known by its place, and under any other name by its content. */
  async #isCopy(real: string, content: Buffer): Promise<boolean> {
    const [top, context] = [this.#top, this.#context];
    if (!context) return false;
    const { copied, copiedContent } = await context.records.inventoryOf(top);
    if (copied.map(readable).includes(relative(await realpath(top), real))) return true;
    if (!copiedContent) return false;
    // Git may have changed the line endings of a copy when it hashed that.
    const forms = [content, Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')];
    const hashes = await Promise.all(forms.map((form) => context.git.run(['hash-object', '--stdin'], form)));
    return hashes.some((hash) => copiedContent.blobs.includes(hash.trim()));
  }
}

function isInside(root: string, path: string): boolean {
  const steps = relative(root, path).split(sep);
  return steps[0] !== '..' && !steps.some((step) => step.toLowerCase() === '.git');
}
