import { addAbortSignal, type Readable } from 'node:stream';
import type { SharedFile } from '../../../src/model/thread.ts';
import { type Api, messagePath } from './api.ts';
import { FeishuError, hasCode, networkError } from './errors.ts';

/** Feishu serves no file of more than 100 MB. */
const TOO_BIG = [234037];

export function fileRef(type: 'image' | 'file', messageId: string, key: string): string {
  return [type, messageId, key].join(' ');
}

export async function download(
  api: Api,
  { ref }: SharedFile,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array | undefined> {
  const [type, messageId, key] = ref.split(' ');
  if (!messageId || !key) throw new FeishuError('rejected', 'That file is not one of Feishu');
  const path = messagePath(messageId, `/resources/${encodeURIComponent(key)}`);
  try {
    const body = await api.call<Readable>({ method: 'GET', path, params: { type }, streamed: true, signal });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of addAbortSignal(signal, body)) {
      bytes += chunk.length;
      if (bytes > maxBytes) return undefined;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, TOO_BIG)) return undefined;
    throw error instanceof FeishuError ? error : networkError(error);
  }
}
