import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileTypeFromFile } from 'file-type';
import type { SharedFile } from '../../model/thread.ts';
import type { JobFile } from '../../ports/harness.ts';
import { writeAtomically } from '../../util/atomic-write.ts';

const NAME_CHARS = 60;

/** The image types that harnesses accept. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Files from chat, each in a folder of its own. They lie outside every lane, so none can enter an artifact. */
export class Attachments {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The copy from an earlier request, if it is still there. Its folder is touched, so that clean-up spares it. */
  async find(file: SharedFile): Promise<JobFile | undefined> {
    const path = this.#pathOf(file);
    if (!existsSync(path)) return undefined;
    await utimes(dirname(path), new Date(), new Date());
    return jobFileAt(path);
  }

  async save(file: SharedFile, content: Uint8Array): Promise<JobFile> {
    const path = this.#pathOf(file);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeAtomically(path, content, 0o400);
    return jobFileAt(path);
  }

  #pathOf({ ref, name }: SharedFile): string {
    return join(this.#folder, createHash('sha256').update(ref).digest('hex').slice(0, 16), safeName(name));
  }
}

/** A file name with no path or shell syntax. The prefix stops a harness from loading `CLAUDE.md` as its instructions. */
function safeName(name: string): string {
  const word = name
    .normalize('NFC')
    .replace(/[^\p{L}\p{N}._-]+/gu, '_')
    .replace(/\.{2,}/g, '.');
  return `shared-${[...word].slice(-NAME_CHARS).join('')}`;
}

/** The type is read from the content, since a name can say anything. An animated PNG is a valid PNG. */
async function jobFileAt(path: string): Promise<JobFile> {
  const mime = (await fileTypeFromFile(path))?.mime.replace('apng', 'png');
  return { path, imageType: IMAGE_TYPES.find((type) => type === mime) };
}
