import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { chmod, copyFile, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { exists, type GitPath, ifPresent, onDisk } from '../../git/paths.ts';
import type { Walk } from '../../git/walk.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { FileState, fileAt, flush, hashFile, hashOf } from './files.ts';
import { Pack } from './pack.ts';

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
  /** Version 1 has no pack. */
  version: z.literal([1, 2]),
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
  readonly #pack: Pack;

  constructor(folder: string) {
    this.#folder = folder;
    this.#file = join(folder, 'journal.json');
    this.#pack = new Pack(join(folder, 'pack'));
  }

  /** The name under which a step's file is first written. */
  draftName(step: number | undefined): string {
    return `.threadlane-${basename(this.#folder).slice(-100)}${step === undefined ? '' : `.${step}`}.tmp`;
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
    await this.#pack.flush();
    await writeAtomically(this.#file, JSON.stringify(entry));
    // That flushes the file but not the folders, which hold the rename and the journal's own name.
    await Promise.all([flush(this.#folder), flush(dirname(this.#folder))]);
  }

  /** The bytes of a link or a packed file. */
  contentOf(state: FileState): Buffer {
    return state.packed ? this.#pack.read(state.packed) : readFileSync(this.fileOf(state));
  }

  /** The path of the bytes of a file that is not packed. */
  fileOf({ hash }: FileState): string {
    return join(this.#folder, hash);
  }

  /** Copies a file or link into the journal. The state describes the copy, so the two agree even if the file is changing. */
  async backUp(walk: Walk, path: GitPath): Promise<FileState | undefined> {
    const found = fileAt(walk, path);
    if (!found) return undefined;
    const { kind, mode, content } = found;
    return { kind, mode, ...(await this.#keep(content ?? { file: onDisk(walk.top, path) })) };
  }

  async backUpFrom(other: Journal, state: FileState): Promise<FileState> {
    const kept = await this.#keep(state.packed ? other.contentOf(state) : { file: other.fileOf(state) });
    if (kept.hash !== state.hash) throw new Error(`The backup of ${state.hash} in ${other.#folder} is damaged`);
    return { ...state, ...kept };
  }

  /** Drops the copies of an operation that was refused before it wrote anything. */
  async abandon(): Promise<void> {
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #keep(source: Buffer | { file: string | Buffer }): Promise<Pick<FileState, 'hash' | 'packed'>> {
    if (Buffer.isBuffer(source)) return { hash: hashOf(source), packed: this.#pack.add(source) };
    return { hash: await this.#store(source.file) };
  }

  async #store(source: string | Buffer): Promise<string> {
    const copy = join(this.#folder, `${randomUUID()}.tmp`);
    await mkdir(this.#folder, { recursive: true });
    await copyFile(source, copy);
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
