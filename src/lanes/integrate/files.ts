import { createHash } from 'node:crypto';
import { closeSync, constants, createReadStream, openSync, readFileSync, readlinkSync, unlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import { type GitPath, isAbsence, onDisk } from '../../git/paths.ts';
import type { Walk } from '../../git/walk.ts';

/** A file up to this size is read at once. A larger one is streamed, so that it neither stalls the bot nor fills its memory. */
const SMALL_BYTES = 256_000;

/** A start and a length. */
const Span = z.tuple([z.number().int().nonnegative(), z.number().int().nonnegative()]);
export type Span = z.infer<typeof Span>;

/** A file's raw bytes and permissions, which git's filters and modes only approximate. */
export const FileState = z.object({
  kind: z.enum(['file', 'link']),
  mode: z.number().int(),
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  /** Where the bytes are in the journal's pack. Without it, they are in a file that is named after the hash. */
  packed: Span.optional(),
});
export type FileState = z.infer<typeof FileState>;

/** `undefined` where there is neither a file nor a link. */
export async function stateOf(walk: Walk, path: GitPath): Promise<FileState | undefined> {
  const found = fileAt(walk, path);
  if (!found) return undefined;
  const { kind, mode, content } = found;
  return { kind, mode, hash: content ? hashOf(content) : await hashFile(onDisk(walk.top, path)) };
}

/** A file or a link, with its content unless that is large. A link's content is its target. */
export function fileAt(
  walk: Walk,
  path: GitPath,
): (Pick<FileState, 'kind' | 'mode'> & { content?: Buffer }) | undefined {
  const entry = walk.entryAt(path);
  if (!entry) return undefined;
  const file = onDisk(walk.top, path);
  if (entry.isSymbolicLink()) return { kind: 'link', mode: 0, content: readlinkSync(file, 'buffer') };
  if (!entry.isFile()) return undefined;
  return { kind: 'file', mode: entry.mode & 0o7777, content: entry.size > SMALL_BYTES ? undefined : readSmall(file) };
}

export function hashOf(content: Buffer): string {
  return createHash('sha256').update(content).digest('hex');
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

export function removeIfPresent(file: Buffer): void {
  try {
    unlinkSync(file);
  } catch (error) {
    if (!isAbsence(error)) throw error;
  }
}

function readSmall(path: Buffer): Buffer {
  // A pipe that has just taken the file's place would otherwise block the whole bot.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}
