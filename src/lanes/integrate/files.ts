import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, readlink } from 'node:fs/promises';
import { z } from 'zod';
import { entryAt, type GitPath, onDisk } from '../../git/paths.ts';

/** A file's raw bytes and permissions, which git's filters and modes only approximate. */
export const FileState = z.object({
  kind: z.enum(['file', 'link']),
  mode: z.number().int(),
  hash: z.string().regex(/^[0-9a-f]{64}$/),
});
export type FileState = z.infer<typeof FileState>;

/** `undefined` where there is neither a file nor a link. */
export async function stateOf(top: string, path: GitPath): Promise<FileState | undefined> {
  const entry = await entryAt(top, path);
  const file = onDisk(top, path);
  if (entry?.isFile()) return { kind: 'file', mode: entry.mode & 0o7777, hash: await hashFile(file) };
  if (entry?.isSymbolicLink()) {
    const target = await readlink(file, 'buffer');
    return { kind: 'link', mode: 0, hash: createHash('sha256').update(target).digest('hex') };
  }
  return undefined;
}

export function isSame(a: FileState | undefined, b: FileState | undefined): boolean {
  return a?.kind === b?.kind && a?.mode === b?.mode && a?.hash === b?.hash;
}

export async function hashFile(file: string | Buffer): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

/** Waits until a file, or a folder's list of names, is on the disk. */
export async function flush(path: string | Buffer): Promise<void> {
  const handle = await open(path);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
