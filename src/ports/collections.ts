/** Durable records of one kind. A write is on disk when it resolves. */
export interface Collection<T> {
  get(key: string): Promise<T | undefined>;
  set(key: string, value: T): Promise<void>;
  delete(key: string): Promise<void>;
  /** In key order, read lazily, so that stopping early is cheap. */
  entries(): AsyncIterable<[key: string, value: T]>;
}

/** Opens a collection by name. `schema` checks each record as it is read; a zod schema fits. */
export type Collections = <T>(name: string, schema: { parse(value: unknown): T }) => Collection<T>;

export interface Key {
  collection: string;
  key: string;
}

export interface Write extends Key {
  value: unknown;
}

/** Collections in a store that has transactions. */
export interface Records {
  collections: Collections;
  /** Stores all of the records or none. */
  setAll(writes: readonly Write[]): Promise<void>;
  /** Deletes all of the records or none. */
  deleteAll(keys: readonly Key[]): Promise<void>;
}
