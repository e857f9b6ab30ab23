import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { Git } from '../git/git.ts';
import { exists, ifPresent } from '../git/paths.ts';
import type { Repository } from '../git/repository.ts';

type RefKind = 'checkpoint' | 'artifact' | 'integration' | 'lane' | 'setup' | 'leftover' | 'rescued';
type Area = 'worktrees' | 'journals' | 'rescued' | 'scratch' | 'large';

/** The names of all that one installation keeps: folders under its root, and private refs in each repository. */
export class Layout {
  readonly #root: string;
  readonly #installation: string;

  constructor(root: string, installation: string) {
    this.#root = resolve(root);
    this.#installation = installation;
  }

  /** The prefix of all of this installation's refs. */
  get refPrefix(): string {
    return `refs/threadlane/${safeName(this.#installation)}/`;
  }

  ref(kind: RefKind, id: string): string {
    return `${this.refPrefix}${kind}/${safeName(id)}`;
  }

  /** The same repository and key always give the same folder. */
  async lane(repo: Repository, key: string): Promise<string> {
    const label = basename(repo.top).replace(/\W+/g, '-').replace(/^-/, '').slice(0, 40) || 'lane';
    return this.folder('worktrees', `${label}-${digestOf(`${repo.commonDir}\0${key}`)}`);
  }

  /** Where a repository's LFS content is kept, in a folder for each id. */
  async lfs(repo: Repository, id?: string): Promise<string> {
    return join(await this.folder('large', digestOf(repo.commonDir)), id === undefined ? '' : safeName(id));
  }

  /** The path for an id in an area. Only the area's folder is created. */
  async folder(area: Area, id: string): Promise<string> {
    return join(await this.area(area), safeName(id));
  }

  async withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = await mkdtemp(`${await this.area('scratch')}/`);
    try {
      return await use(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Gives `use` a temporary index that holds only these entries, in the format of `update-index --index-info`. */
  withTempIndex<T>(worktree: Git, entries: readonly string[], use: (git: Git) => Promise<T>): Promise<T> {
    return this.withScratch(async (scratch) => {
      const git = worktree.withIndex(join(scratch, 'index'));
      if (entries.length > 0) await git.run(['update-index', '-z', '--index-info'], entries);
      return use(git);
    });
  }

  async area(area: Area): Promise<string> {
    const folder = join(this.#root, area);
    // These folders hold copies of private files.
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // The root may lie inside a checkout, whose snapshots must not hold it.
    const ignoreFile = join(this.#root, '.gitignore');
    if (!(await exists(ignoreFile))) await writeFile(ignoreFile, '*\n');
    return folder;
  }
}

/** What is in a folder whose entries are named after ids. A missing folder is empty. */
export async function entriesIn(parent: string): Promise<{ id: string; path: string }[]> {
  return ((await ifPresent(readdir(parent))) ?? []).map((id) => ({ id, path: join(parent, id) }));
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** Escapes an id for use as one component of a ref or a path. Different ids stay different. */
function safeName(id: string): string {
  if (id === '') throw new Error('An id must not be empty');
  return id.replace(/[^\w-]/gu, (character) => Buffer.from(character).toString('hex').replace(/../g, '%$&'));
}
