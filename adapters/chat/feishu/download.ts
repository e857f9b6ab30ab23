import { addAbortSignal } from 'node:stream';
import type { SharedFile } from '../../../src/model/thread.ts';
import { readAtMost } from '../shared/streams.ts';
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
  if (!type || !messageId || !key) throw new FeishuError('rejected', 'That file is not one of Feishu');
  const path = { ...messagePath(messageId), file_key: encodeURIComponent(key) };
  try {
    const resource = await api.clientWith(signal).im.v1.messageResource.get({ path, params: { type } });
    return await readAtMost(addAbortSignal(signal, resource.getReadableStream()), maxBytes);
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, TOO_BIG)) return undefined;
    throw error instanceof FeishuError ? error : networkError(error);
  }
}
