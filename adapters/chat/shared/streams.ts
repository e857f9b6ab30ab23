import type { Attachment } from '../../../src/model/view.ts';

/** Reads a stream to its end. Stops and returns undefined as soon as it exceeds `maxBytes`. */
export async function readAtMost(stream: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** An empty file is sent as a line break, because both platforms refuse one. */
export function bytesToUpload({ content, encoding }: Attachment): Buffer {
  return content ? Buffer.from(content, encoding) : Buffer.from('\n');
}
