import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Collections, Key, Write } from '../ports/collections.ts';
import { DamagedRecord } from './damage.ts';

/** `count` items of the base, from `start` on. No item of a list is itself an array. */
type Run = [start: number, count: number];

const Version = z.object({
  number: z.number(),
  /** The digest of the list that `parts` copies from. */
  base: z.string().optional(),
  parts: z.array(z.unknown()),
});
type Version = z.infer<typeof Version>;

interface Expanded {
  digest: string;
  number: number;
  items: unknown[];
}

/**
 * The lists that the tasks of one line of follow-ups nearly have in common. Each is stored once, under its digest, as its
 * difference from an earlier version. These are skip-deltas: version n builds on n with its lowest bit cleared, so reading
 * a list takes about log2(n) records and not n.
 */
export class SharedLists {
  readonly #collections: Collections;
  readonly #names: Record<'versions' | 'latest' | 'users', string>;

  constructor(collections: Collections, line: string) {
    this.#collections = collections;
    this.#names = { versions: `lists-${line}`, latest: `latest-lists-${line}`, users: `list-users-${line}` };
  }

  async read(digest: string): Promise<unknown[]> {
    return (await this.#expand(digest)).at(-1)?.items ?? [];
  }

  /** The writes that store `items` for a turn, as the next version of a series. They must be made with the turn's own. */
  async store(items: readonly unknown[], series: string, turn: string): Promise<{ digest: string; writes: Write[] }> {
    const { versions, latest, users } = this.#names;
    const digest = createHash('sha256').update(JSON.stringify(items)).digest('base64url').slice(0, 22);
    const use = { collection: users, key: turn, value: true };
    if (await this.#expand(digest).catch(absentIfDamaged)) return { digest, writes: [use] };

    const last = await this.#collections(latest, z.string()).get(series).catch(absentIfDamaged);
    const earlier = (last && (await this.#expand(last).catch(absentIfDamaged))) || [];
    const number = (earlier.at(-1)?.number ?? -1) + 1;
    const base = earlier.findLast((version) => version.number <= (number & (number - 1)));
    const value: Version = { number, base: base?.digest, parts: partsOf(items, base?.items ?? []) };
    const writes = [
      use,
      { collection: versions, key: digest, value },
      { collection: latest, key: series, value: digest },
    ];
    return { digest, writes };
  }

  /** The records that go when these turns do. The lists go with the last turn that uses any of them. */
  async keysFreedBy(turns: ReadonlySet<string>): Promise<Key[]> {
    const { versions, latest, users } = this.#names;
    const keys = [...turns].map((key) => ({ collection: users, key }));
    const entries = (name: string) => this.#collections(name, z.unknown()).entries();
    for await (const [turn] of entries(users)) if (!turns.has(turn)) return keys;
    for (const collection of [versions, latest]) {
      for await (const [key] of entries(collection)) keys.push({ collection, key });
    }
    return keys;
  }

  /** A list, after each of those that it builds on. */
  async #expand(digest: string, below = Number.POSITIVE_INFINITY): Promise<Expanded[]> {
    const version = await this.#collections(this.#names.versions, Version).get(digest);
    if (!version || version.number >= below) throw new DamagedRecord(`the list ${digest} is missing or damaged`);
    const earlier = version.base ? await this.#expand(version.base, version.number) : [];
    const base = earlier.at(-1)?.items ?? [];
    const items = version.parts.flatMap((part) => (isRun(part) ? base.slice(part[0], part[0] + part[1]) : [part]));
    return [...earlier, { digest, number: version.number, items }];
  }
}

function partsOf(items: readonly unknown[], base: readonly unknown[]): unknown[] {
  const places = new Map(base.map((item, place) => [JSON.stringify(item), place]));
  const parts: unknown[] = [];
  for (const item of items) {
    const [place, last] = [places.get(JSON.stringify(item)), parts.at(-1)];
    if (place === undefined) parts.push(item);
    else if (isRun(last) && last[0] + last[1] === place) last[1] += 1;
    else parts.push([place, 1]);
  }
  return parts;
}

function isRun(part: unknown): part is Run {
  return Array.isArray(part);
}

/** A list that cannot be read is written anew, and is no base for another. */
function absentIfDamaged(error: unknown): undefined {
  if (error instanceof DamagedRecord) return undefined;
  throw error;
}
