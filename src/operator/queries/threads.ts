import { isLive, type TaskState } from '../../model/task.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Listing } from '../../ports/queries.ts';
import { asksOf, boardOf, titleOf } from './card.ts';
import { history, type OverviewParts, type Source } from './source.ts';

/** Bounds the read when a few threads hold nearly all the turns. A higher limit looks further back. */
const TURNS_PER_THREAD = 20;

/** Reads the store once, and only as far back as it must. After that, changes keep it true. */
export function threadsSource(limit: number, parts: OverviewParts): Source {
  const { ledger } = parts;
  const newest = new Map<string, Listing>();
  let stoppedEarly: boolean | undefined;

  function note(turn: Turn, isNews: boolean): void {
    const { thread, startedAt: at, tasks } = turn;
    const known = newest.get(scopeOf(thread))?.at ?? -1;
    if (at < known || (at === known && !isNews)) return;
    newest.set(scopeOf(thread), { thread, at, title: titleOf(tasks[0], parts), state: stateOf(turn) });
  }

  async function load(): Promise<boolean> {
    let budget = limit * TURNS_PER_THREAD;
    const filed = new Set<string>();
    for await (const turn of history(ledger)) {
      // Live turns come first whatever their age, so only filed ones tell how far back the list is whole.
      if (!ledger.liveTurn(turn.id)) {
        filed.add(scopeOf(turn.thread));
        budget -= 1;
      }
      if (filed.size > limit || budget < 0) return true;
      note(turn, false);
    }
    return false;
  }

  return {
    hears(turn) {
      note(turn, true);
      return true;
    },
    async read() {
      stoppedEarly ??= await load();
      const threads = [...newest.values()].sort((a, b) => b.at - a.at);
      const live = tasksOf(ledger.live()).filter(isLive).length;
      return { kind: 'threads', threads: threads.slice(0, limit), more: stoppedEarly || threads.length > limit, live };
    },
  };
}

export function boardsSource(thread: Thread, parts: OverviewParts): Source {
  const isOurs = (turn: Turn): boolean => scopeOf(turn.thread) === scopeOf(thread);
  return {
    hears: isOurs,
    follows: isOurs,
    async read() {
      const { turns } = await parts.ledger.thread(thread);
      return {
        kind: 'thread',
        thread,
        title: titleOf(turns.at(-1)?.tasks[0], parts),
        turns: turns.map((turn) => ({
          id: turn.id,
          at: turn.startedAt,
          people: [...new Set(turn.tasks.map(({ person }) => person))],
          board: boardOf(turn, parts),
          asks: turn.tasks.flatMap((task) => asksOf(task, parts)),
        })),
      };
    },
  };
}

/** One good candidate is what a fan-out is for. */
function stateOf({ tasks }: Turn): TaskState | undefined {
  const states = tasks.filter(({ parent }) => !parent).map(({ state }) => state);
  return (['running', 'queued', 'succeeded'] as const).find((state) => states.includes(state)) ?? states.at(-1);
}
