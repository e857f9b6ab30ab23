import { join } from 'node:path';
import Database from 'libsql';
import { onTestFinished } from 'vitest';
import type { Key, Records } from '../../src/ports/collections.ts';
import type { Log } from '../../src/ports/log.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore, type Store } from '../../src/store/store.ts';
import { tempDir } from '../support/repo.ts';

/** `landed` fails a write after it has reached the disk, as one that timed out might. */
type Fault = (operation: 'get' | 'set' | 'delete', collection: string) => boolean | 'landed';

/** A real store in a temporary folder, which a test can make fail, damage, and open again. */
export class Disk {
  readonly folder = tempDir();
  readonly errors: string[] = [];
  readonly log: Log = { debug() {}, info() {}, warn() {}, error: (_fields, message) => this.errors.push(message) };
  fault: Fault | undefined;
  #store: Store | undefined;

  constructor() {
    onTestFinished(() => this.close());
  }

  /** Whatever was open before is cut off, as by a crash. */
  async open(): Promise<Store> {
    this.close();
    this.#store = await openStore(this.folder, this.log);
    return this.#store;
  }

  async ledger(hasBoard?: () => boolean): Promise<Ledger> {
    return Ledger.open(this.#faulty(await this.open()), this.log, hasBoard);
  }

  close(): void {
    this.#store?.close();
  }

  /** Runs a statement behind the store's back, and returns the first column of its rows. */
  sql(statement: string, ...values: string[]): unknown[] {
    const database = new Database(join(this.folder, 'store.sqlite'));
    const rows = database.prepare(statement).all(values) as object[];
    database.close();
    return rows.map((row) => Object.values(row)[0]);
  }

  damage(keyPattern: string, text = '{"value":'): void {
    const damaged = this.sql('UPDATE keyv SET value = ? WHERE key LIKE ? RETURNING key', text, keyPattern);
    if (damaged.length === 0) throw new Error(`there is no record like ${keyPattern}`);
  }

  #faulty({ collections, setAll, deleteAll }: Records): Records {
    const attempt = async <T>(operation: Parameters<Fault>[0], names: string[], work: () => Promise<T>): Promise<T> => {
      const fault = names.map((name) => this.fault?.(operation, name)).find(Boolean);
      if (!fault) return work();
      if (fault === 'landed') await work();
      throw new Error('the disk is full');
    };
    return {
      setAll: (writes) => attempt('set', collectionsOf(writes), () => setAll(writes)),
      deleteAll: (keys) => attempt('delete', collectionsOf(keys), () => deleteAll(keys)),
      collections: (name, schema) => {
        const real = collections(name, schema);
        return {
          get: (key) => attempt('get', [name], () => real.get(key)),
          set: (key, value) => attempt('set', [name], () => real.set(key, value)),
          delete: (key) => attempt('delete', [name], () => real.delete(key)),
          entries: () => real.entries(),
        };
      },
    };
  }
}

/** The ledger adds the time to each of its writes, which does not make them two. */
function collectionsOf(writes: readonly Key[]): string[] {
  return [...new Set(writes.map(({ collection }) => collection))].filter((name) => name !== 'meta');
}

export async function gather<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
