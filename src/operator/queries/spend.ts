import { isEmpty } from '../../model/artifact.ts';
import { spendOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import type { Turn } from '../../model/turn.ts';
import type { Tally } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { allTurns, type LiveQuery } from './live-query.ts';

const DAYS = 30;
const MAX_TURNS = 2000;
const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;

/** Reads the last 30 days from the store once. After that, a changed turn replaces only its own figures. */
export function spendQuery(ledger: Ledger, settings: Settings): LiveQuery {
  const turns = new Map<string, { at: number; tallies: Tally[] }>();
  const start = (): number => Date.now() - DAYS * DAY_MS;
  let stoppedEarly: boolean | undefined;

  function tally({ id, startedAt, tasks }: Turn): void {
    turns.set(id, { at: startedAt, tallies: tasks.filter((task) => !isLive(task)).map(tallyOf) });
  }

  /** Resolves with whether it stopped at `MAX_TURNS`. */
  async function load(): Promise<boolean> {
    let filed = 0;
    for await (const turn of allTurns(ledger)) {
      if (!ledger.liveTurn(turn.id)) {
        if (turn.startedAt < start()) return false;
        if (filed === MAX_TURNS) return true;
        filed += 1;
      }
      if (!turns.has(turn.id)) tally(turn);
    }
    return false;
  }

  return {
    onTurnChange(turn) {
      tally(turn);
      return true;
    },
    // A timer for midnight itself would be late on a machine that has slept, so this looks at each full minute.
    holdsForMs: () => MINUTE_MS - (Date.now() % MINUTE_MS),
    async read() {
      stoppedEarly ??= await load();
      const since = start();
      const recent = [...turns.values()].filter(({ at }) => at >= since).sort((a, b) => b.at - a.at);
      const counted = recent.slice(0, MAX_TURNS);
      return {
        kind: 'spend',
        window: { days: DAYS, turns: counted.length, cut: stoppedEarly || recent.length > MAX_TURNS },
        today: { ...(await ledger.spendToday()), budgetUsd: settings().limits.dailyBudgetUsd },
        harnesses: byHarness(counted.flatMap(({ tallies }) => tallies)),
      };
    },
  };
}

function tallyOf(task: Task): Tally {
  const { harness, state, artifact } = task;
  // An artifact that became part of a later one is left out, or it would count as never integrated.
  const isCarried = artifact?.supersededBy !== undefined && artifact.supersededBy.as !== 'rival';
  const counted = artifact && !isEmpty(artifact) && !isCarried ? artifact.state : undefined;
  return {
    harness,
    tasks: 1,
    succeeded: Number(state === 'succeeded'),
    spend: spendOf([task]),
    artifacts: Number(counted !== undefined),
    integrated: Number(counted === 'integrated'),
    pending: Number(counted === 'pending'),
  };
}

function byHarness(tallies: readonly Tally[]): Tally[] {
  const harnesses = [...new Set(tallies.map(({ harness }) => harness))].sort((a, b) => a.localeCompare(b));
  return harnesses.map((name) => tallies.filter(({ harness }) => harness === name).reduce(sum));
}

function sum(a: Tally, b: Tally): Tally {
  return {
    harness: a.harness,
    tasks: a.tasks + b.tasks,
    succeeded: a.succeeded + b.succeeded,
    spend: {
      usd: a.spend.usd + b.spend.usd,
      known: a.spend.known + b.spend.known,
      unknown: a.spend.unknown + b.spend.unknown,
    },
    artifacts: a.artifacts + b.artifacts,
    integrated: a.integrated + b.integrated,
    pending: a.pending + b.pending,
  };
}
