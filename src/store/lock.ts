import { join } from 'node:path';
import Database from 'libsql';

/** A database that is garbage collected closes, and its lock would go with it. */
const held = new Set<Database.Database>();

/**
 * Claims a data folder for this process and returns the way to release it, or `undefined` if another process has it.
 * SQLite's file lock ends with its process, however that ends, so there is never a stale lock to judge.
 */
export function lockDataDir(dataDir: string, file: string = 'lock'): (() => void) | undefined {
  const database = new Database(join(dataDir, file));
  try {
    // The wait settles a tie between two processes that start together, which could otherwise both lose.
    database.exec('PRAGMA busy_timeout = 100; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    held.add(database);
    return () => {
      if (held.delete(database)) database.close();
    };
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}
