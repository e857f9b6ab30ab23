import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Permission } from '../../../src/model/task.ts';

/**
 * Gives an `edit` run a temporary folder of its own. The sandbox has to close the shared one, where other lanes and the
 * bot's data may live, and compilers and test runners fail without any.
 */
export async function withScratch<T>(permission: Permission, use: (scratch?: string) => Promise<T>): Promise<T> {
  const scratch = permission === 'edit' ? makeScratch() : undefined;
  try {
    return await use(scratch);
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true }).catch(() => {});
  }
}

function makeScratch(): string | undefined {
  try {
    return realpathSync(mkdtempSync(join(tmpdir(), 'threadlane-codex-')));
  } catch {
    // Most work needs none, and a command that does will say so.
    return undefined;
  }
}
