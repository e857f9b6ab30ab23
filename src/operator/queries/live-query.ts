import { setImmediate } from 'node:timers/promises';
import type { Turn } from '../../model/turn.ts';
import type { Paged, QueryResult } from '../../ports/queries.ts';
import type { Ledger } from '../../store/ledger.ts';

const TURNS_PER_YIELD = 100;

/** One query that is being watched. It may cache what it has read, since it is dropped when the watch ends. */
export interface LiveQuery {
  /** Is not called again until the last call has settled. */
  read(): Promise<QueryResult>;
  /** Is called with every turn that changes, and returns whether the result may have changed too. */
  onTurnChange(turn: Turn): boolean;
  /** Whether the result shows this live turn's progress and clock. */
  showsProgressOf?(turn: Turn): boolean;
  /** How long a result holds if nothing happens, where time alone can change it. */
  holdsForMs?(): number;
}

/** The live turns, then the filed ones, newest first. The store is synchronous, so this yields to the event loop. */
export async function* allTurns(ledger: Ledger): AsyncIterable<Turn> {
  let count = 0;
  for await (const turn of ledger.turns('all')) {
    yield turn;
    if (++count % TURNS_PER_YIELD === 0) await setImmediate();
  }
}

export function hasTask(id: string): (turn: Turn) => boolean {
  return ({ tasks }) => tasks.some((task) => task.id === id);
}

export function paged(length: number, size: number, wanted: number = Number.POSITIVE_INFINITY): Paged {
  const pages = Math.max(1, Math.ceil(length / size));
  return { page: Math.min(wanted, pages - 1), pages };
}
