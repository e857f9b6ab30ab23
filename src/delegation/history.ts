import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { GarbageDeps } from '../lanes/gc/collect.ts';
import type { Expiry } from '../lanes/gc/expiry.ts';
import type { Task } from '../model/task.ts';
import { endOf, type Turn } from '../model/turn.ts';
import type { Records } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { Archive } from '../store/archive.ts';
import { batchesOf } from '../util/pacing.ts';

export interface HistoryDeps extends Pick<GarbageDeps, 'settings' | 'ledger' | 'pool'> {
  store: Records;
  platforms: ReadonlySet<string>;
  log: Log;
}

/** One write removes this many turns, or messages. Nothing else runs until a write is on disk, so each must be short. */
const PER_WRITE = 16;
/** A reply takes many turns of the event loop. Resting for this many times a write's length lets it meet about one write. */
const REST = 3;

/**
 * Removes the settled turns that are older than `limits.keepHistory`, and resolves with how many. Only a turn tells whose
 * a ref or a journal is, so `expiry` is that of a collection which has removed all expired ones.
 */
export async function pruneHistory(
  deps: HistoryDeps,
  expiry: Expiry,
  { dryRun, signal }: { dryRun: boolean; signal: AbortSignal },
): Promise<number> {
  const { settings, ledger, pool, store, log } = deps;
  const { keepHistory } = settings().limits;
  if (keepHistory === undefined) return 0;
  const idleSince = expiry.asOf - keepHistory;
  const inLanes = new Set((await pool.all()).map(({ entry }) => entry.task));
  const isFree = ({ id, artifact }: Task): boolean =>
    expiry.covers(id) && !inLanes.has(id) && !(artifact && expiry.needsCommit(artifact.commit));
  const mayGo = (turn: Turn): boolean =>
    Math.max(endOf(turn) ?? idleSince, ...turn.tasks.map(({ artifact }) => artifact?.since ?? 0)) < idleSince &&
    !ledger.liveTurn(turn.id) &&
    turn.tasks.every(isFree);

  const archive = new Archive(store, log);
  const names = new Set<string>();
  let removed = 0;
  try {
    for await (const batch of batchesOf(ledger.turns('all'), { size: PER_WRITE, wanted: mayGo, signal })) {
      // A reload may have lengthened the limit, or lifted it.
      if (settings().limits.keepHistory !== keepHistory) break;
      const start = performance.now();
      // Judge again in the transaction, since a request may have built on one of these turns since it was read.
      const gone = await ledger.transaction(async () => {
        const turns = batch.filter(mayGo);
        if (!dryRun) await archive.remove(turns, idleSince);
        return turns;
      });
      removed += gone.length;
      for (const name of gone.flatMap(namesOf)) names.add(name);
      await restAfter(start);
    }
  } finally {
    if (!dryRun && removed > 0) await forgetMessages(deps, names);
  }
  return removed;
}

function namesOf({ id, tasks, requests }: Turn): string[] {
  return [id, ...tasks.map((task) => task.id), ...requests.map(({ key }) => key)];
}

/** The key of a board or a notice names its turn or its task, and that of a thread which the bot opened is its request's. */
async function forgetMessages({ store, platforms }: HistoryDeps, names: ReadonlySet<string>): Promise<void> {
  async function forget(collection: string, nameIn: (key: string) => string): Promise<void> {
    const entries = store.collections(collection, z.unknown()).entries();
    for await (const batch of batchesOf(entries, { size: PER_WRITE, wanted: ([key]) => names.has(nameIn(key)) })) {
      const start = performance.now();
      await store.deleteAll(batch.map(([key]) => ({ collection, key })));
      await restAfter(start);
    }
  }
  for (const platform of platforms) {
    await forget(`posted-${platform}`, (key) => key.split(/[:/]/)[1] ?? '');
    await forget(`opened-${platform}`, (key) => key);
  }
}

function restAfter(start: number): Promise<void> {
  return sleep((performance.now() - start) * REST);
}
