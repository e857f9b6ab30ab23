import { constants } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { may } from '../process/paths.ts';
import { lockDataDir } from './lock.ts';
import type { Store } from './store.ts';

/** Every place where the store has been opened. A copy takes the list along, and so knows its original. */
const Folders = z.object({ paths: z.array(z.string()) });

/**
 * Marks a data folder as the one from which its installation runs, and returns the way to end that. A copy is refused while
 * its original runs, because its recovery would stop the original's tasks and its queue would run them again.
 */
export async function claimInstallation(dataDir: string, { installation, collections }: Store): Promise<() => void> {
  // The lock is named after the installation, since another may run where this folder was before it was moved.
  const [lock, meta] = [`lock-${installation}`, collections('meta', Folders)];
  const { paths = [] } = (await meta.get('folders').catch(() => undefined)) ?? {};
  const original = paths.find((path) => path !== dataDir && isHeld(path, lock));
  if (original) {
    throw new Error(
      `${dataDir} is a copy of ${original}, which is in use, so both would run its tasks. Use an empty dataDir.`,
    );
  }
  if (!paths.includes(dataDir)) await meta.set('folders', { paths: [...paths, dataDir] });
  const unlock = lockDataDir(dataDir, lock);
  if (!unlock) throw new Error(`Another Threadlane is using ${dataDir}.`);
  return unlock;
}

function isHeld(folder: string, lock: string): boolean {
  if (!may(join(folder, lock), constants.W_OK)) return false;
  const unlock = lockDataDir(folder, lock);
  unlock?.();
  return !unlock;
}
