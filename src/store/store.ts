import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import Keyv from 'keyv';
import { z } from 'zod';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { DamagedRecord } from './damage.ts';
import { SqliteAdapter, Table } from './sqlite.ts';

/** Raise it, with a migration, whenever an older release could misread what this one stores. */
const FORMAT = 1;
const DEADLINE_MS = 10_000;

const Meta = z.object({ format: z.number(), installation: z.string() });

export interface Store {
  /** Tells this data folder's refs and processes from those of another on the same machine. */
  installation: string;
  collections: Collections;
  close(): void;
}

export async function openStore(dataDir: string, log: Log): Promise<Store> {
  const file = join(dataDir, 'store.sqlite');
  let table: Table | undefined;
  try {
    const opened = new Table(file);
    table = opened;
    const collections: Collections = (name, schema) => collection(opened, name, schema, log);
    // Read by itself, because a newer release may have changed everything else about the record.
    const { format = FORMAT } = (await collections('meta', Meta.pick({ format: true })).get('store')) ?? {};
    if (format > FORMAT) {
      throw new Error(`it has format ${format}, and this Threadlane reads up to ${FORMAT}. Upgrade Threadlane`);
    }
    const { installation } = await metaOf(collections('meta', Meta));
    return { installation, collections, close: () => opened.close() };
  } catch (error) {
    table?.close();
    throw new Error(`Cannot open ${file}: ${messageOf(error)}.`);
  }
}

async function metaOf(records: Collection<z.infer<typeof Meta>>): Promise<z.infer<typeof Meta>> {
  const stored = await records.get('store');
  if (stored) return stored;
  const meta = { format: FORMAT, installation: randomBytes(4).toString('hex') };
  await records.set('store', meta);
  return meta;
}

function collection<T>(table: Table, name: string, schema: { parse(value: unknown): T }, log: Log): Collection<T> {
  const keyv = new Keyv<unknown>({
    store: new SqliteAdapter(table),
    namespace: name,
    // Otherwise a failed write resolves as if all were well.
    throwOnErrors: true,
    // Keyv's own format rewrites strings that look like its buffers, and one bad record would end an iteration.
    serialize: JSON.stringify,
    deserialize: parseOrDamaged,
  });
  // Keyv adds the prefix only to keys that lack it, so `a` and `name:a` would be one record.
  const full = (key: string): string => `${name}:${key}`;
  const checked = (key: string, value: unknown): T => {
    try {
      return schema.parse(value);
    } catch (cause) {
      throw new DamagedRecord(`the record ${name}:${key} is damaged`, { cause });
    }
  };
  return {
    async get(key) {
      const value = await inTime(keyv.get(full(key)));
      return value === undefined ? undefined : checked(key, value);
    },
    set: async (key, value) => void (await inTime(keyv.set(full(key), value))),
    delete: async (key) => void (await inTime(keyv.delete(full(key)))),
    async *entries() {
      for await (const [key, value] of keyv.iterator?.(name) ?? []) {
        let record: T;
        try {
          record = checked(key, value);
        } catch (error) {
          log.error({ error: messageOf(error) }, 'skipped a damaged record, and left it in the store');
          continue;
        }
        yield [key, record];
      }
    },
  };
}

/** No schema accepts `null`, whereas Keyv would take a record without a value for an absent one. */
function parseOrDamaged<Value>(text: string): { value?: Value } {
  try {
    return { value: JSON.parse(text).value ?? null };
  } catch {
    return { value: null as Value };
  }
}

function inTime<T>(work: Promise<T>): Promise<T> {
  const late = new Error('the store did not answer in time');
  return withDeadline({ ms: DEADLINE_MS, late }, (signal) => unlessAborted(work, signal));
}
