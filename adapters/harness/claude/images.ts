import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Job } from '../../../src/ports/harness.ts';

export interface Image {
  type: string;
  base64: string;
}

/** The API takes 5 MB for an image and 32 MB for a request, after base64 has added a third. */
export const IMAGE_BYTES = 3_750_000;
const ALL_IMAGES_BYTES = 4 * IMAGE_BYTES;
/** With more images than this in a request, the API takes only small ones. */
const MAX_IMAGES = 20;

/**
 * The images that go with the prompt. One too many would fail every later request of the conversation, so the rest
 * are left to the Read tool, which scales an image down.
 */
export async function imagesOf({ files = [], emit }: Pick<Job, 'files' | 'emit'>): Promise<Image[]> {
  const images: Image[] = [];
  let room = ALL_IMAGES_BYTES;
  for (const { path, imageType: type } of files) {
    if (!type) continue;
    try {
      const { size } = await stat(path);
      if (size > Math.min(room, IMAGE_BYTES) || images.length === MAX_IMAGES) {
        emit({ type: 'notice', text: `Passed as a file, as it does not fit in the prompt: ${basename(path)}` });
        continue;
      }
      images.push({ type, base64: await readFile(path, 'base64') });
      room -= size;
    } catch {
      emit({ type: 'notice', text: `Left out, as it could not be read: ${basename(path)}` });
    }
  }
  return images;
}
