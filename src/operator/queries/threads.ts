import { isLive, shownState, type TaskState } from '../../model/task.ts';
import { mention } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Listing } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Cards } from './cards.ts';
import { allTurns, type LiveQuery } from './live-query.ts';

/** Bounds the read when a few threads hold nearly all the turns. A higher limit looks further back. */
const TURNS_PER_THREAD = 20;

/** The newest `limit` threads. It reads the store once, and after that follows the turns that change. */
export function threadsQuery(limit: number, ledger: Ledger, cards: Cards, settings: Settings): LiveQuery {
  const newest = new Map<string, Listing>();
  let stoppedEarly: boolean | undefined;

  function list(turn: Turn, isChange: boolean): void {
    const { thread, startedAt: at, tasks } = turn;
    const known = newest.get(scopeOf(thread))?.at ?? -1;
    if (at < known || (at === known && !isChange)) return;
    newest.set(scopeOf(thread), { thread, at, title: cards.title(tasks[0]), state: stateOf(turn) });
  }

  /** Resolves with whether it stopped before the oldest turn. */
  async function load(): Promise<boolean> {
    let budget = limit * TURNS_PER_THREAD;
    const filed = new Set<string>();
    for await (const turn of allTurns(ledger)) {
      // Live turns come first whatever their age, so only filed turns count towards the limit.
      if (!ledger.liveTurn(turn.id)) {
        filed.add(scopeOf(turn.thread));
        budget -= 1;
      }
      if (filed.size > limit || budget < 0) return true;
      list(turn, false);
    }
    return false;
  }

  return {
    onTurnChange(turn) {
      list(turn, true);
      return true;
    },
    async read() {
      stoppedEarly ??= await load();
      const threads = [...newest.values()].sort((a, b) => b.at - a.at);
      const live = tasksOf(ledger.live()).filter(isLive).length;
      const more = stoppedEarly || threads.length > limit;
      const workspaces = settings().workspaces.map(({ name }) => name);
      return { kind: 'threads', threads: threads.slice(0, limit), more, live, workspaces };
    },
  };
}

export function boardsQuery(thread: Thread, ledger: Ledger, cards: Cards): LiveQuery {
  const inThread = (turn: Turn): boolean => scopeOf(turn.thread) === scopeOf(thread);
  return {
    onTurnChange: inThread,
    showsProgressOf: inThread,
    async read() {
      const { turns } = await ledger.thread(thread);
      return {
        kind: 'thread',
        thread,
        title: cards.title(turns.at(-1)?.tasks[0]),
        channel: cards.channelName(thread),
        turns: turns.map((turn) =>
          cards.named(thread, {
            id: turn.id,
            at: turn.startedAt,
            people: [...new Set(turn.tasks.map(({ person }) => person))].map(mention),
            board: cards.board(turn),
            asks: turn.tasks.flatMap((task) => cards.asks(task)),
          }),
        ),
      };
    },
  };
}

/**
 * A settled turn goes by its last request, and a fan-out counts as succeeded if any candidate did. A follow-up that was
 * dropped because of the task ahead says nothing of its own.
 */
function stateOf({ tasks }: Turn): TaskState | undefined {
  const own = tasks.filter(({ parent }) => !parent);
  const last = own.findLast(({ failure }) => failure?.code !== 'ahead_failed') ?? own.at(-1);
  const states = own.filter((task) => isLive(task) || task.group === last?.group).map(shownState);
  return (['running', 'queued', 'succeeded'] as const).find((state) => states.includes(state)) ?? states.at(-1);
}
