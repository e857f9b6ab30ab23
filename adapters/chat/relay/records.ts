import { EventEmitter } from 'node:events';
import type { Redis } from 'ioredis';
import Keyv, { type KeyvStoreAdapter, type StoredData } from 'keyv';
import type { Collection, Collections } from '../../../src/ports/collections.ts';

/** The gateway's records: a hash for each collection, over the connection that the queues use. Entries come in no order. */
export function recordsOn(redis: Redis): Collections {
  return <T>(name: string, schema: { parse(value: unknown): T }): Collection<T> => {
    const store = new HashAdapter(redis, `threadlane:records:${name}`);
    const keyv = new Keyv<unknown>({
      store,
      useKeyPrefix: false,
      throwOnErrors: true,
      serialize: JSON.stringify,
      deserialize: JSON.parse,
    });
    return {
      async get(key) {
        const value = await keyv.get(key);
        return value === undefined ? undefined : schema.parse(value);
      },
      set: async (key, value) => void (await keyv.set(key, value)),
      delete: async (key) => void (await keyv.delete(key)),
      async *entries() {
        for await (const [key, text] of store.entries()) yield [key, schema.parse(JSON.parse(text).value)];
      },
    };
  };
}

class HashAdapter extends EventEmitter implements KeyvStoreAdapter {
  readonly opts = {};
  readonly #redis: Redis;
  readonly #hash: string;

  constructor(redis: Redis, hash: string) {
    super();
    this.#redis = redis;
    this.#hash = hash;
  }

  async get<Value>(key: string): Promise<StoredData<Value> | undefined> {
    return ((await this.#redis.hget(this.#hash, key)) ?? undefined) as StoredData<Value> | undefined;
  }

  async set(key: string, value: string): Promise<void> {
    await this.#redis.hset(this.#hash, key, value);
  }

  async delete(key: string): Promise<boolean> {
    return (await this.#redis.hdel(this.#hash, key)) > 0;
  }

  async clear(): Promise<void> {
    await this.#redis.del(this.#hash);
  }

  async *entries(): AsyncGenerator<[string, string]> {
    for await (const page of this.#redis.hscanStream(this.#hash) as AsyncIterable<string[]>) {
      for (let at = 0; at < page.length; at += 2) yield [page[at] ?? '', page[at + 1] ?? ''];
    }
  }
}
