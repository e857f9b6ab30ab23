import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import type { KeyvStoreAdapter, StoredData } from 'keyv';
import Database from 'libsql';

const PAGE_SIZE = 32;

interface Row {
  key: string;
  value: string;
}

/** One table of keys and values. A write has reached the disk when it returns. */
export class Table {
  readonly #database: Database.Database;
  readonly #identities: Map<string, number | undefined>;
  readonly #statements: Record<'get' | 'set' | 'delete' | 'clear' | 'page', Database.Statement>;

  constructor(file: string) {
    const database = new Database(file);
    database.exec(`
      PRAGMA busy_timeout = 2000;
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      -- On macOS, a plain fsync leaves the data in the drive's cache.
      PRAGMA fullfsync = ON;
      CREATE TABLE IF NOT EXISTS keyv (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    `);
    this.#database = database;
    this.#identities = new Map([file, `${file}-wal`].map((path) => [path, inodeOf(path)]));
    this.#statements = {
      get: database.prepare('SELECT key, value FROM keyv WHERE key = ?'),
      set: database.prepare('INSERT OR REPLACE INTO keyv (key, value) VALUES (?, ?)'),
      delete: database.prepare('DELETE FROM keyv WHERE key = ?'),
      clear: database.prepare('DELETE FROM keyv WHERE key >= ? AND key < ?'),
      page: database.prepare(`SELECT key, value FROM keyv WHERE key > ? AND key < ? ORDER BY key LIMIT ${PAGE_SIZE}`),
    };
  }

  read(statement: 'get' | 'page', ...values: string[]): Row[] {
    this.#checkOpen();
    return this.#statements[statement].all(values) as Row[];
  }

  write(statement: 'set' | 'delete' | 'clear', ...values: string[]): boolean {
    this.#checkWritable();
    return this.#statements[statement].run(values).changes > 0;
  }

  /** Runs the statement once with each set of values, in one transaction. */
  writeAll(statement: 'set' | 'delete', rows: readonly string[][]): void {
    this.#checkWritable();
    this.#database.exec('BEGIN IMMEDIATE');
    try {
      for (const values of rows) this.#statements[statement].run(values);
      this.#database.exec('COMMIT');
    } finally {
      // After some errors, such as a full disk, SQLite has rolled back by itself, and ROLLBACK would hide the cause.
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
    }
  }

  close(): void {
    if (this.#database.open) this.#database.close();
  }

  /** SQLite goes on writing to a file that has been deleted, and all of that is gone when the process ends. */
  #checkWritable(): void {
    this.#checkOpen();
    for (const [path, inode] of this.#identities) {
      if (inode === undefined || inodeOf(path) === inode) continue;
      throw new Error(`${path} was deleted or replaced while the bot ran. Restart the bot`);
    }
  }

  /** libsql's prepared statements go on working after `close`, when another bot may own the file. */
  #checkOpen(): void {
    if (!this.#database.open) throw new Error('the store is closed');
  }
}

/** Lets Keyv use the table. `setMany` and `deleteMany` are each one SQLite transaction. */
export class SqliteAdapter extends EventEmitter implements KeyvStoreAdapter {
  /** Keyv offers iteration only for dialects that it knows. */
  readonly opts = { dialect: 'sqlite' };
  namespace: string | undefined;
  readonly #table: Table;

  constructor(table: Table) {
    super();
    this.#table = table;
  }

  async get<Value>(key: string): Promise<StoredData<Value> | undefined> {
    return this.#table.read('get', key)[0]?.value as StoredData<Value> | undefined;
  }

  async set(key: string, value: string): Promise<void> {
    this.#table.write('set', key, value);
  }

  async setMany(rows: Row[]): Promise<void> {
    this.#table.writeAll(
      'set',
      rows.map(({ key, value }) => [key, value]),
    );
  }

  async delete(key: string): Promise<boolean> {
    return this.#table.write('delete', key);
  }

  async deleteMany(keys: string[]): Promise<boolean> {
    this.#table.writeAll(
      'delete',
      keys.map((key) => [key]),
    );
    return true;
  }

  async clear(): Promise<void> {
    this.#table.write('clear', `${this.namespace}:`, `${this.namespace};`);
  }

  /** `;` follows `:` in ASCII, so the range holds exactly the keys of one namespace. */
  async *iterator(namespace?: string): AsyncGenerator<string[], void> {
    for (let last: string | undefined = `${namespace}:`; last !== undefined; ) {
      const rows: Row[] = this.#table.read('page', last, `${namespace};`);
      for (const row of rows) yield [row.key, row.value];
      last = rows[PAGE_SIZE - 1]?.key;
    }
  }
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
