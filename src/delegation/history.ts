import { z } from 'zod';
import type { GarbageDeps } from '../lanes/gc/collect.ts';
import { expiryOf } from '../lanes/gc/expiry.ts';
import { endOf, type Turn } from '../model/turn.ts';
import type { Records } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { Archive } from '../store/archive.ts';

export interface HistoryDeps extends Pick<GarbageDeps, 'settings' | 'ledger' | 'pool'> {
  store: Records;
  platforms: ReadonlySet<string>;
  log: Log;
}

/**
 * Removes the settled turns that are older than `limits.keepHistory`, and resolves with how many. Only a turn tells whose
 * a ref or a journal is, so it is judged as of `collectedAt`, when a collection began that has removed all expired ones.
 */
export async function pruneHistory(
  deps: HistoryDeps,
  { dryRun, collectedAt, signal }: { dryRun: boolean; collectedAt: number; signal: AbortSignal },
): Promise<number> {
  const { settings, ledger, pool, store, log } = deps;
  const { keepHistory, keepDiscarded } = settings().limits;
  if (keepHistory === undefined) return 0;
  const turns = new Map<string, Turn>();
  let expiry: ReturnType<typeof expiryOf> | undefined;
  function track(turn: Turn): void {
    if (turn.revision < (turns.get(turn.id)?.revision ?? 0)) return;
    turns.set(turn.id, turn);
    expiry = undefined;
  }
  const inLanes = new Set((await pool.all()).map(({ entry }) => entry.task));
  const isOld = (turn: Turn): boolean =>
    collectedAt - Math.max(endOf(turn) ?? collectedAt, ...turn.tasks.map(({ artifact }) => artifact?.since ?? 0)) >
    keepHistory;
  function isUnneeded({ id, tasks }: Turn): boolean {
    expiry ??= expiryOf([...turns.values()], keepDiscarded, collectedAt);
    const { covers, commits } = expiry;
    const isFree = ({ id: task, artifact }: Turn['tasks'][number]): boolean =>
      covers(task) && !inLanes.has(task) && !commits.has(artifact?.commit ?? '');
    return !ledger.liveTurn(id) && tasks.every(isFree);
  }

  const archive = new Archive(store, log);
  const removed: Turn[] = [];
  // Follow the ledger, since someone may build on an old task while this runs.
  const unsubscribe = ledger.subscribe(track);
  try {
    for await (const turn of ledger.turns('all')) track(turn);
    for (const turn of [...turns.values()].filter(isOld)) {
      if (signal.aborted) break;
      await ledger.transaction(async () => {
        if (turns.get(turn.id) !== turn || !isUnneeded(turn)) return;
        if (!dryRun) await archive.remove(turn, collectedAt - keepHistory);
        removed.push(turn);
      });
    }
  } finally {
    unsubscribe();
  }
  if (!dryRun && removed.length > 0) await forgetMessages(deps, removed);
  return removed.length;
}

/** The key of a board or a notice names its turn or its task, and that of a thread which the bot opened is its request's. */
async function forgetMessages({ store, platforms }: HistoryDeps, turns: readonly Turn[]): Promise<void> {
  const ids = new Set(turns.flatMap(({ id, tasks }) => [id, ...tasks.map((task) => task.id)]));
  for (const platform of platforms) {
    const posted = store.collections(`posted-${platform}`, z.unknown());
    for await (const [key] of posted.entries()) if (ids.has(key.split(/[:/]/)[1] ?? '')) await posted.delete(key);
    const opened = store.collections(`opened-${platform}`, z.unknown());
    for (const { key } of turns.flatMap(({ requests }) => requests))
      if (await opened.get(key)) await opened.delete(key);
  }
}
