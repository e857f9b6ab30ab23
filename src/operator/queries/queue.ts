import { busySlots, holdsLane, offers, type Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Card } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { type Cards, withoutBodies } from './cards.ts';
import type { LiveQuery } from './live-query.ts';

/** Every live task, and the newest `limit` of the artifacts that wait for a decision. */
export function queueQuery(limit: number, ledger: Ledger, cards: Cards, settings: Settings): LiveQuery {
  // The pending cards are cached until a turn changes, so that progress and the clock cause no read of the store.
  let cached: Promise<Card[]> | undefined;

  async function findPending(): Promise<Card[]> {
    const found: Card[] = [];
    for await (const turn of ledger.turns('pending')) {
      found.push(...cards.of(turn, (task) => offers(task, 'pending')).map(withoutBodies));
      if (found.length > limit) break;
    }
    return found;
  }

  return {
    onTurnChange() {
      cached = undefined;
      return true;
    },
    showsProgressOf: () => true,
    async read() {
      cached ??= findPending();
      const pending = await cached;
      const turns = ledger.live().sort((a, b) => a.startedAt - b.startedAt);
      const live = (wanted: (task: Task) => boolean): Card[] =>
        turns.flatMap((turn) => cards.of(turn, wanted)).map(withoutBodies);
      return {
        kind: 'queue',
        slots: { busy: busySlots(tasksOf(turns)), total: settings().limits.concurrent },
        running: live(holdsLane),
        queued: live(({ phase }) => phase === 'queued'),
        pending: pending.slice(0, limit),
        more: pending.length > limit,
      };
    },
  };
}
