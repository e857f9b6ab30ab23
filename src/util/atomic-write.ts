import { chmod, writeFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';

/** A kill or a full disk leaves the old content or the new. Without `mode`, a file keeps its own, and a new one is private. */
export function writeAtomically(file: string, content: string | Uint8Array, mode?: number): Promise<void> {
  // write-file-atomic takes a short write, as on a full disk, for a success. So `writeFile` fills its temporary file.
  const fill = (draft: string): Promise<void> => chmod(draft, 0o600).then(() => writeFile(draft, content));
  return writeFileAtomic(file, '', { mode, tmpfileCreated: fill });
}
