import { randomUUID } from 'node:crypto';
import { chmod, copyFile, mkdir, readFile, readlink, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { entryAt, exists, type GitPath, ifPresent, onDisk } from '../../git/paths.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { FileState, flush, hashFile } from './files.ts';

const Step = z.object({
  path: z.string(),
  before: FileState.optional(),
  after: FileState.optional(),
  /** Git's id for `before`. It tells an undo whether those raw bytes are what its merge asks for. */
  beforeOid: z.string().optional(),
});
export type Step = z.infer<typeof Step>;

const Folder = z.object({ path: z.string(), mode: z.number().int() });
export type Folder = z.infer<typeof Folder>;

const Entry = z.object({
  version: z.literal(1),
  state: z.enum(['applying', 'applied', 'rolled_back']),
  top: z.string(),
  /** Commits of the whole checkout. */
  before: z.string(),
  after: z.string(),
  steps: z.array(Step),
  /** The folders at and above the steps' paths that existed before, with their permissions. */
  folders: z.array(Folder),
  leftAlone: z.array(z.string()),
});
export type Entry = z.infer<typeof Entry>;

/** One integration or undo on disk: what it sets out to do, how far it got, and every file's bytes on both sides. */
export class Journal {
  readonly #folder: string;
  readonly #file: string;

  constructor(folder: string) {
    this.#folder = folder;
    this.#file = join(folder, 'journal.json');
  }

  /** Each file is first written under this name in its own folder, because a rename cannot cross file systems. */
  get temporaryName(): string {
    return `.threadlane-${basename(this.#folder).slice(-100)}.tmp`;
  }

  /** `undefined` if the operation never came as far as writing to the checkout at `top`. */
  async read(top: string): Promise<Entry | undefined> {
    const text = await ifPresent(readFile(this.#file, 'utf8'));
    if (text === undefined) return undefined;
    const entry = this.#parse(text);
    // A checkout that has left its old path has been moved, and its journals go with it.
    if (entry.top === top || !(await exists(entry.top))) return { ...entry, top };
    throw new Error(`The journal ${this.#file} belongs to ${entry.top}, not to ${top}`);
  }

  async write(entry: Entry): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    await writeAtomically(this.#file, JSON.stringify(entry));
    // That flushes the file but not the folders, which hold the rename and the journal's own name.
    await Promise.all([flush(this.#folder), flush(dirname(this.#folder))]);
  }

  /** The path of a backed-up file's bytes. For a link, the bytes are its target. */
  contentOf({ hash }: FileState): string {
    return join(this.#folder, hash);
  }

  /** Copies a file or link into the journal. The state describes the copy, so the two agree even if the file is changing. */
  async backUp(top: string, path: GitPath): Promise<FileState | undefined> {
    const entry = await entryAt(top, path);
    if (!entry?.isFile() && !entry?.isSymbolicLink()) return undefined;
    const source = onDisk(top, path);
    const copyLink = async (copy: string): Promise<void> => writeFile(copy, await readlink(source, 'buffer'));
    if (entry.isSymbolicLink()) return { kind: 'link', mode: 0, hash: await this.#store(copyLink) };
    return { kind: 'file', mode: entry.mode & 0o7777, hash: await this.#store((copy) => copyFile(source, copy)) };
  }

  async backUpFrom(other: Journal, state: FileState): Promise<FileState> {
    const hash = await this.#store((copy) => copyFile(other.contentOf(state), copy));
    if (hash !== state.hash) throw new Error(`The backup ${other.contentOf(state)} is damaged`);
    return state;
  }

  /** Drops the copies of an operation that was refused before it wrote anything. */
  async abandon(): Promise<void> {
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #store(fill: (copy: string) => Promise<void>): Promise<string> {
    const copy = join(this.#folder, `${randomUUID()}.tmp`);
    await mkdir(this.#folder, { recursive: true });
    await fill(copy);
    await chmod(copy, 0o600);
    const [hash] = await Promise.all([hashFile(copy), flush(copy)]);
    await rename(copy, join(this.#folder, hash));
    return hash;
  }

  #parse(text: string): Entry {
    try {
      return Entry.parse(JSON.parse(text));
    } catch (cause) {
      throw new Error(`The journal ${this.#file} is damaged, or from a newer version of Threadlane`, { cause });
    }
  }
}
