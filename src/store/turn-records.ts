import { z } from 'zod';
import type { Task } from '../model/task.ts';
import { Turn } from '../model/turn.ts';
import type { Collection, Collections, Key, Write } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { DamagedRecord, unlessDamaged } from './damage.ts';
import { SharedLists } from './shared-lists.ts';

/** Up to this length, a list takes less room in its turn than in records of its own. */
const LONGEST_INLINE = 8;

/** Where a task has a list that each follow-up copies and adds to. In full, these would grow with the square of a thread. */
const GROWING_LISTS = [
  ['origin', 'ancestors'],
  ['origin', 'unfinished'],
  ['artifact', 'files'],
  ['related', 'waiting', 'files'],
];

/** Each of `lists` stands for a list that is stored empty. `at` is its path in the turn. */
const StoredTurn = Turn.extend({
  lists: z.array(z.object({ at: z.array(z.string()), line: z.string(), digest: z.string() })).optional(),
});
type StoredTurn = z.infer<typeof StoredTurn>;

/** A collection of turns. They are given and returned whole, and stored with their long lists shared. */
export class TurnRecords {
  readonly #name: string;
  readonly #collections: Collections;
  readonly #stored: Collection<StoredTurn>;
  readonly #log: Log;

  constructor(collections: Collections, name: string, log: Log) {
    this.#name = name;
    this.#collections = collections;
    this.#stored = collections(name, StoredTurn);
    this.#log = log;
  }

  /** A damaged turn counts as absent. */
  get(id: string): Promise<Turn | undefined> {
    const read = this.#stored.get(id).then((stored) => stored && this.#whole(stored));
    return unlessDamaged(read, this.#log, () => undefined);
  }

  /** Newest first. */
  async *all(): AsyncIterable<Turn> {
    for await (const [, stored] of this.#stored.entries()) {
      const turn = await unlessDamaged<Turn | undefined>(this.#whole(stored), this.#log, () => undefined);
      if (turn) yield turn;
    }
  }

  /** What stores these turns. Make the writes together, and within the ledger's lock, so that no list is removed first. */
  async writes(turns: Iterable<Turn>): Promise<Write[]> {
    const writes: Write[] = [];
    for (const turn of turns) {
      let value: StoredTurn = turn;
      for (const { at, line, series, items } of longListsOf(turn)) {
        const stored = await new SharedLists(this.#collections, line).store(items, series, turn.id);
        value = { ...replaced(value, at, []), lists: [...(value.lists ?? []), { at, line, digest: stored.digest }] };
        writes.push(...stored.writes);
      }
      writes.push({ collection: this.#name, key: turn.id, value });
    }
    return writes;
  }

  /** Takes a turn out of this collection only. Its lists stay. */
  delete(id: string): Promise<void> {
    return this.#stored.delete(id);
  }

  /** The records to delete for these turns to be gone for good, with the lists that no other turn uses. */
  async keysOf(turns: readonly Turn[]): Promise<Key[]> {
    const ids = new Set(turns.map(({ id }) => id));
    const lines = new Set(turns.flatMap(({ tasks }) => tasks.flatMap((task) => lineOf(task) ?? [])));
    const lists = await Promise.all(
      [...lines].map((line) => new SharedLists(this.#collections, line).keysFreedBy(ids)),
    );
    return [...[...ids].map((key) => ({ collection: this.#name, key })), ...lists.flat()];
  }

  async #whole({ lists, ...stored }: StoredTurn): Promise<Turn> {
    if (!lists) return stored;
    let turn = stored;
    for (const { at, line, digest } of lists) {
      turn = replaced(turn, at, await new SharedLists(this.#collections, line).read(digest));
    }
    const { data } = Turn.safeParse(turn);
    if (!data) throw new DamagedRecord(`a list of turn ${stored.id} is damaged`);
    return data;
  }
}

/** A line of follow-ups is named after the task that began it. */
function lineOf({ origin }: Task): string | undefined {
  return origin?.ancestors.at(-1)?.task;
}

function longListsOf({ tasks }: Turn): { at: string[]; line: string; series: string; items: unknown[] }[] {
  return tasks.flatMap((task, row) =>
    GROWING_LISTS.flatMap((path) => {
      const [line, items] = [lineOf(task), path.reduce<unknown>((value, key) => Object(value)[key], task)];
      if (line === undefined || !Array.isArray(items) || items.length <= LONGEST_INLINE) return [];
      // Harnesses that go on side by side from one task drift apart, so each has a series of its own.
      return [{ at: ['tasks', String(row), ...path], line, series: [task.harness, ...path].join('.'), items }];
    }),
  );
}

/** A copy of `value` with something else at a path. */
function replaced<T>(value: T, [key, ...rest]: readonly string[], replacement: unknown): T {
  if (key === undefined) return replacement as T;
  const copy: object = Array.isArray(value) ? [...value] : { ...Object(value) };
  return Object.assign(copy, { [key]: replaced(Object(value)[key], rest, replacement) }) as T;
}
