import { setImmediate } from 'node:timers/promises';

/** A reply waits for one slice at each of its turns of the event loop. */
const SHORTEST_SLICE_MS = 0.25;
const LONGEST_SLICE_MS = 10;
/** A slice lasts this share of what all other work has just taken, or a busy bot would never get through the items. */
const SHARE = 0.25;

/**
 * Lets the event loop turn between the items. Awaiting alone does not, if what is awaited is ready at once, as all of
 * SQLite's answers are.
 */
export async function* paced<T>(items: Iterable<T> | AsyncIterable<T>, signal?: AbortSignal): AsyncIterable<T> {
  let sliceEnd = 0;
  for await (const item of items) {
    if (performance.now() >= sliceEnd) {
      const pausedAt = performance.now();
      await setImmediate();
      const now = performance.now();
      sliceEnd = now + Math.min(Math.max((now - pausedAt) * SHARE, SHORTEST_SLICE_MS), LONGEST_SLICE_MS);
    }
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
