import { setImmediate } from 'node:timers/promises';

/**
 * Lets the event loop turn before each item. Awaiting alone does not, if what is awaited is ready at once, as all of
 * SQLite's answers are.
 */
export async function* paced<T>(items: Iterable<T> | AsyncIterable<T>, signal?: AbortSignal): AsyncIterable<T> {
  for await (const item of items) {
    await setImmediate();
    signal?.throwIfAborted();
    yield item;
  }
}

/** The items that `wanted` accepts, in groups of up to `size`. It is paced. */
export async function* batchesOf<T>(
  items: Iterable<T> | AsyncIterable<T>,
  { size, wanted, signal }: { size: number; wanted(item: T): boolean; signal?: AbortSignal },
): AsyncIterable<T[]> {
  const batch: T[] = [];
  for await (const item of paced(items, signal)) if (wanted(item) && batch.push(item) === size) yield batch.splice(0);
  if (batch.length > 0) yield batch;
}
