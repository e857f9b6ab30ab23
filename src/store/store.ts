import { join } from 'node:path';
import type { Records } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { messageOf } from '../util/strings.ts';
import { fullKey, inTime, keyvCollections, openKeyv } from './collections.ts';
import { migrate } from './migrations.ts';
import { SqliteAdapter, Table } from './sqlite.ts';

export interface Store extends Records {
  /** Tells this data folder's refs and processes from those of another on the same machine. */
  installation: string;
  close(): void;
}

/** Opens the data folder's records, on keyv over SQLite, and brings them up to the present format. */
export async function openStore(dataDir: string, log: Log): Promise<Store> {
  const file = join(dataDir, 'store.sqlite');
  let table: Table | undefined;
  try {
    table = new Table(file);
    const records = recordsIn(table, log);
    return { ...records, installation: await migrate(records), close: () => table?.close() };
  } catch (error) {
    table?.close();
    throw new Error(`Cannot open ${file}: ${messageOf(error)}.`);
  }
}

function recordsIn(table: Table, log: Log): Records {
  const everyCollection = openKeyv(new SqliteAdapter(table), undefined);
  return {
    collections: keyvCollections(() => new SqliteAdapter(table), log),
    async setAll(writes) {
      const entries = writes.map(({ collection, key, value }) => ({ key: fullKey(collection, key), value }));
      await inTime(everyCollection.setMany(entries));
    },
    async deleteAll(keys) {
      await inTime(everyCollection.deleteMany(keys.map(({ collection, key }) => fullKey(collection, key))));
    },
  };
}
