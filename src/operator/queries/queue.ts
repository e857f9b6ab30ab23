import { type Progress, waitText } from '../../model/progress.ts';
import { busySlots, holdsLane, offers, type Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import { lines } from '../../model/view.ts';
import type { Card } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Found } from '../../store/reader.ts';
import { type Cards, withoutBodies } from './cards.ts';
import type { LiveQuery } from './live-query.ts';
import { startOrder } from './start-order.ts';

interface Stored {
  decidable: Found[];
  more: boolean;
  order: string[];
}

interface Sources {
  ledger: Ledger;
  progress: Progress;
  settings: Settings;
}

/** Every live task, and the newest `limit` of the artifacts that wait for a decision. */
export function queueQuery(limit: number, cards: Cards, { ledger, progress, settings }: Sources): LiveQuery {
  // A card that has been shown keeps its place, so that the next one never slides under a finger.
  const listed = new Set<string>();
  // What was read is cached until a turn changes, so that progress and the clock cause no read of the store.
  let cached: Promise<Stored> | undefined;

  async function load(): Promise<Stored> {
    const pending: Found[] = [];
    for await (const turn of ledger.turns('pending')) {
      pending.push(...turn.tasks.filter((task) => offers(task, 'pending')).map((task) => ({ turn, task })));
      if (pending.length > limit) break;
    }
    for (const { task } of pending.slice(0, limit)) listed.add(task.id);
    const found = await Promise.all(
      [...listed].map((id) => pending.find(({ task }) => task.id === id) ?? ledger.findTask(id)),
    );
    return {
      decidable: found.filter((one) => one !== undefined),
      more: pending.some(({ task }) => !listed.has(task.id)),
      order: startOrder(ledger.live(), settings()),
    };
  }

  /** A board gives a task's place among those that wait for the same thing. Here it is its place among all. */
  function placed(card: Card, index: number): Card {
    const wait = progress.wait(card.row.id);
    if (!wait) return card;
    const text = waitText({ ...wait, place: index + 1 }, card.harness, settings().limits.queueTimeout);
    return {
      ...card,
      row: { ...card.row, details: [...lines([text]), ...card.row.details.filter(({ tone }) => tone)] },
    };
  }

  return {
    onTurnChange() {
      cached = undefined;
      return true;
    },
    showsProgressOf: () => true,
    async read() {
      cached ??= load();
      const { decidable, more, order } = await cached;
      const turns = ledger.live().sort((a, b) => a.startedAt - b.startedAt);
      const live = (wanted: (task: Task) => boolean): Card[] =>
        turns.flatMap((turn) => cards.of(turn, wanted)).map(withoutBodies);
      return {
        kind: 'queue',
        slots: { busy: busySlots(tasksOf(turns)), total: settings().limits.concurrent },
        running: live(holdsLane),
        queued: live(({ phase }) => phase === 'queued')
          .sort((a, b) => order.indexOf(a.row.id) - order.indexOf(b.row.id))
          .map(placed),
        pending: decidable.flatMap(({ turn, task }) => cards.of(turn, ({ id }) => id === task.id)).map(withoutBodies),
        more,
      };
    },
  };
}
