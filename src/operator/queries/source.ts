import { setImmediate } from 'node:timers/promises';
import type { Presenter } from '../../board/presenter.ts';
import type { BotParts } from '../../bot/commands/context.ts';
import type { Turn } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { QueryResult } from '../../ports/queries.ts';
import type { Ledger } from '../../store/ledger.ts';

const TURNS_PER_BREATH = 100;

export interface OverviewParts extends BotParts {
  presenter: Pick<Presenter, 'view'>;
  log: Log;
}

/** The answer to one query, for as long as a page watches it. Whatever it remembers goes with it. */
export interface Source {
  /** Never called again before it has settled. */
  read(): Promise<QueryResult>;
  /** Hears of every turn that changes, and says whether that could change the answer. */
  hears(turn: Turn): boolean;
  /** Whether the answer shows this live turn's progress and clock. */
  follows?(turn: Turn): boolean;
}

/** The live turns, then the filed ones, newest first. The store is synchronous, so a long read must let others in. */
export async function* history(ledger: Ledger): AsyncIterable<Turn> {
  let count = 0;
  for await (const turn of ledger.turns('all')) {
    yield turn;
    count += 1;
    if (count % TURNS_PER_BREATH === 0) await setImmediate();
  }
}
