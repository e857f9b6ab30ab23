import { mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes a private folder for one run, outside both the lane and the user's config. `files` maps names to contents. */
export function makeTempFolder(harness: string, files: Record<string, string> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `threadlane-${harness}-`)));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  } catch (error) {
    void removeTempFolder(folder);
    throw error;
  }
  return folder;
}

/** Never rejects: a folder that is left over must not fail the run. */
export async function removeTempFolder(folder: string | undefined): Promise<void> {
  if (folder) await rm(folder, { recursive: true, force: true }).catch(() => {});
}
