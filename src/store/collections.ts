import Keyv, { type KeyvStoreAdapter } from 'keyv';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { DamagedRecord } from './damage.ts';

const DEADLINE_MS = 10_000;

interface Options {
  /** False for an adapter that puts the namespace before each key itself, as @keyv/redis does. */
  useKeyPrefix?: boolean;
  /** Runs each read and write. By default, one that takes too long fails. */
  attempt?<T>(operation: () => Promise<T>): Promise<T>;
}

/** Each collection is a Keyv namespace. Keyv writes its namespace onto its adapter, so each gets a new adapter. */
export function keyvCollections(newAdapter: () => KeyvStoreAdapter, log: Log, options: Options = {}): Collections {
  const { useKeyPrefix = true, attempt = (operation) => inTime(operation()) } = options;
  return <T>(name: string, schema: { parse(value: unknown): T }): Collection<T> => {
    const keyv = openKeyv(newAdapter(), name, useKeyPrefix);
    const keyOf = (key: string): string => (useKeyPrefix ? fullKey(name, key) : key);
    const checked = (key: string, value: unknown): T => {
      try {
        return schema.parse(value);
      } catch (cause) {
        throw new DamagedRecord(`the record ${fullKey(name, key)} is damaged`, { cause });
      }
    };
    return {
      async get(key) {
        const value = await attempt(() => keyv.get(keyOf(key)));
        return value === undefined ? undefined : checked(key, value);
      },
      set: async (key, value) => void (await attempt(() => keyv.set(keyOf(key), value))),
      delete: async (key) => void (await attempt(() => keyv.delete(keyOf(key)))),
      async *entries() {
        for await (const [key, value] of keyv.iterator?.(name) ?? []) {
          try {
            yield [key, checked(key, value)];
          } catch (error) {
            log.error({ error: messageOf(error) }, 'skipped a damaged record, and left it in the store');
          }
        }
      },
    };
  };
}

export function openKeyv(store: KeyvStoreAdapter, namespace: string | undefined, useKeyPrefix = true): Keyv<unknown> {
  return new Keyv<unknown>({
    store,
    namespace,
    useKeyPrefix,
    // By default, a failed write resolves as if all were well.
    throwOnErrors: true,
    // Keyv's own format rewrites strings that look like its buffers, and one bad record would end an iteration.
    serialize: JSON.stringify,
    deserialize: parseOrDamaged,
  });
}

/** Keyv adds its prefix only to keys that lack it, so `a` and `name:a` would be one record unless we always add it. */
export function fullKey(collection: string, key: string): string {
  return `${collection}:${key}`;
}

export function inTime<T>(work: Promise<T>): Promise<T> {
  const late = new Error('the store did not answer in time');
  return withDeadline({ ms: DEADLINE_MS, late }, (signal) => unlessAborted(work, signal));
}

/** A damaged record becomes `null`, which no schema accepts. Keyv would take one without a value for an absent one. */
function parseOrDamaged<Value>(text: string): { value?: Value } {
  try {
    return { value: JSON.parse(text).value ?? null };
  } catch {
    return { value: null as Value };
  }
}
