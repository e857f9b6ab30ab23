import { isEmpty } from '../../model/artifact.ts';
import { spendOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import type { Turn } from '../../model/turn.ts';
import type { Tally } from '../../ports/queries.ts';
import { history, type OverviewParts, type Source } from './source.ts';

const DAYS = 30;
const MOST_TURNS = 2000;
const DAY_MS = 86_400_000;

/** Reads its window once. After that, a change replaces the figures of its own turn. */
export function spendSource({ ledger, config }: OverviewParts): Source {
  const turns = new Map<string, { at: number; tallies: Tally[] }>();
  const start = (): number => Date.now() - DAYS * DAY_MS;
  let stoppedEarly: boolean | undefined;

  function note({ id, startedAt, tasks }: Turn): void {
    turns.set(id, { at: startedAt, tallies: tasks.filter((task) => !isLive(task)).map(tallyOf) });
  }

  async function load(): Promise<boolean> {
    let filed = 0;
    for await (const turn of history(ledger)) {
      if (!ledger.liveTurn(turn.id)) {
        if (turn.startedAt < start()) return false;
        if (filed === MOST_TURNS) return true;
        filed += 1;
      }
      if (!turns.has(turn.id)) note(turn);
    }
    return false;
  }

  return {
    hears(turn) {
      note(turn);
      return true;
    },
    async read() {
      stoppedEarly ??= await load();
      const since = start();
      const recent = [...turns.values()].filter(({ at }) => at >= since).sort((a, b) => b.at - a.at);
      const counted = recent.slice(0, MOST_TURNS);
      return {
        kind: 'spend',
        window: { days: DAYS, turns: counted.length, cut: stoppedEarly || recent.length > MOST_TURNS },
        today: { ...(await ledger.spendToday()), budgetUsd: config.limits.dailyBudgetUsd },
        harnesses: byHarness(counted.flatMap(({ tallies }) => tallies)),
      };
    },
  };
}

function tallyOf(task: Task): Tally {
  const { harness, state, artifact } = task;
  // One that was carried into another is judged with that one, and would otherwise count as a loss.
  const isCarried = artifact?.supersededBy !== undefined && artifact.supersededBy.as !== 'rival';
  const standing = artifact && !isEmpty(artifact) && !isCarried ? artifact.state : undefined;
  return {
    harness,
    tasks: 1,
    succeeded: Number(state === 'succeeded'),
    spend: spendOf([task]),
    artifacts: Number(standing !== undefined),
    integrated: Number(standing === 'integrated'),
    pending: Number(standing === 'pending'),
  };
}

function byHarness(tallies: readonly Tally[]): Tally[] {
  const sums = new Map<string, Tally>();
  for (const tally of tallies) {
    const sum = sums.get(tally.harness);
    sums.set(tally.harness, sum ? added(sum, tally) : tally);
  }
  return [...sums.values()].sort((a, b) => a.harness.localeCompare(b.harness));
}

function added(a: Tally, b: Tally): Tally {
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
