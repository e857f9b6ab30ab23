import { createHash, randomUUID } from 'node:crypto';
import { mkdir, open, rename, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SharedFile } from '../../model/thread.ts';
import type { JobFile } from '../../ports/harness.ts';

const NAME_CHARS = 60;

const IMAGE_TYPES: [type: string, start: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];

/** Files from chat, each in a folder of its own. They lie outside every lane, so none can enter an artifact. */
export class Attachments {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The copy from an earlier request, if it is still there. */
  async find(file: SharedFile): Promise<JobFile | undefined> {
    const path = this.#pathOf(file);
    const handle = await open(path).catch(() => undefined);
    if (!handle) return undefined;
    const { buffer } = await handle.read(Buffer.alloc(12), 0, 12, 0).finally(() => handle.close());
    await utimes(dirname(path), new Date(), new Date());
    return { path, imageType: imageTypeOf(buffer) };
  }

  async keep(file: SharedFile, content: Uint8Array): Promise<JobFile> {
    const path = this.#pathOf(file);
    const draft = join(dirname(path), `.${randomUUID()}`);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o400 });
    await rename(draft, path);
    return { path, imageType: imageTypeOf(content) };
  }

  #pathOf({ ref, name }: SharedFile): string {
    return join(this.#folder, createHash('sha256').update(ref).digest('hex').slice(0, 16), safeName(name));
  }
}

/** One harmless word that keeps the extension. The prefix stops a harness from taking `CLAUDE.md` for its own. */
export function safeName(name: string): string {
  const word = name
    .normalize('NFC')
    .replace(/[^\p{L}\p{N}._-]+/gu, '_')
    .replace(/\.{2,}/g, '.');
  return `shared-${[...word].slice(-NAME_CHARS).join('')}`;
}

/** By content, since a name can say anything. */
function imageTypeOf(content: Uint8Array): string | undefined {
  const start = Buffer.from(content.subarray(0, 12)).toString('hex');
  return IMAGE_TYPES.find(([, pattern]) => pattern.test(start))?.[0];
}
