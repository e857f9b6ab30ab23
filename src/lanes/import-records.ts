import { readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { ifPresent } from '../git/paths.ts';
import type { Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { entriesIn } from './layout.ts';
import { PoolEntry } from './records.ts';

/**
 * Moves format 1's `pool.json` and `inventories/` into the store. The files are deleted last, and what the store has
 * already is kept, so the import can be killed at any point and run again.
 */
export async function importLaneFiles(root: string, collections: Collections, log: Log): Promise<void> {
  // Unchecked, so that a damaged inventory becomes a damaged record, which still keeps its lane from being committed.
  const records = collections('lanes', z.looseObject({}));
  const add = async (name: string, part: object) => records.set(name, { ...part, ...(await records.get(name)) });
  const [pool, inventories] = [join(root, 'pool.json'), join(root, 'inventories')];

  for (const { id, path } of await entriesIn(inventories)) {
    if (!id.endsWith('.tmp')) await add(id, { inventory: jsonOrText(await readFile(path, 'utf8')) });
  }
  const poolEntries = PoolEntry.array().safeParse(jsonOrText((await ifPresent(readFile(pool, 'utf8'))) ?? '[]'));
  if (!poolEntries.success) log.warn({ file: pool }, 'could not read the table of lanes, so new lanes will be made');
  for (const entry of poolEntries.data ?? []) await add(basename(entry.top), { entry });
  for (const path of [pool, inventories]) await rm(path, { recursive: true, force: true });
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
