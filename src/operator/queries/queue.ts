import { busySlots, holdsLane, offers, type Task } from '../../model/task.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Card } from '../../ports/queries.ts';
import { brief, cardsOf } from './card.ts';
import type { OverviewParts, Source } from './source.ts';

/** All that is live, and the newest `limit` of the artifacts that wait for a decision. */
export function queueSource(limit: number, parts: OverviewParts): Source {
  const { ledger, config } = parts;
  // Progress and the clock change only what is live, so they cause no read of the store.
  let waiting: Promise<Card[]> | undefined;

  async function findPending(): Promise<Card[]> {
    const cards: Card[] = [];
    for await (const turn of ledger.turns('pending')) {
      cards.push(...cardsOf(turn, (task) => offers(task, 'pending'), parts).map(brief));
      if (cards.length > limit) break;
    }
    return cards;
  }

  return {
    hears() {
      waiting = undefined;
      return true;
    },
    follows: () => true,
    async read() {
      waiting ??= findPending();
      const pending = await waiting;
      const turns = ledger.live().sort((a: Turn, b: Turn) => a.startedAt - b.startedAt);
      const cards = (wanted: (task: Task) => boolean): Card[] =>
        turns.flatMap((turn) => cardsOf(turn, wanted, parts)).map(brief);
      return {
        kind: 'queue',
        slots: { busy: busySlots(tasksOf(turns)), total: config.limits.concurrent },
        running: cards(holdsLane),
        queued: cards(({ state }) => state === 'queued'),
        pending: pending.slice(0, limit),
        more: pending.length > limit,
      };
    },
  };
}
