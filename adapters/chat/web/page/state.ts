import type { View } from '../../../../src/model/view.ts';
import type { Query, QueryResult, Threads } from '../../../../src/ports/queries.ts';
import type { Entry, ThreadSummary, Update, Welcome } from '../wire.ts';
import type { Comment } from './comments.ts';
import type { Preview } from './file.ts';

/** `refused` means that the bot is there, but no longer knows this link's token. */
export type Connection = 'connecting' | 'live' | 'unreachable' | 'refused';

export interface State {
  connection: Connection;
  /** The id of the thread on show. A new thread has one too, before anything is in it. */
  thread: string;
  threads: ThreadSummary[];
  /** How many threads to list. */
  limit: number;
  /** The query that is shown in place of one of the dashboard's own threads. */
  query?: Query;
  /** The newest threads of every platform. */
  listed?: Threads;
  /** The result of `query`, once it has arrived. */
  result?: QueryResult;
  /** Unknown until the thread's snapshot arrives. */
  entries?: Entry[];
  welcome?: Welcome;
  /** By the id of the file's entry. */
  previews: Record<string, Preview | undefined>;
  /** What the bot said to the last thing that the person did, or why that failed. */
  notice?: View;
  /** The workspace that was chosen for a new thread. */
  workspace?: string;
  /** Whether a diff is shown side by side. */
  isSplit: boolean;
  /** The unsent comments on the diff on show. */
  comments: Comment[];
}

export function updated(state: State, update: Update): State {
  switch (update.kind) {
    case 'snapshot': {
      const { welcome, threads, entries } = update;
      return { ...state, connection: 'live', welcome, threads, entries };
    }
    case 'thread':
      return { ...state, threads: withItem(state.threads, update.thread) };
    case 'sight':
      if (update.of !== 'threads') return { ...state, result: update.sight };
      return update.sight.kind === 'threads' ? { ...state, listed: update.sight } : state;
    case 'entry':
      return { ...state, entries: withItem(state.entries ?? [], update.entry) };
  }
}

function withItem<T extends { id: string }>(items: T[], item: T): T[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index < 0 ? [...items, item] : items.with(index, item);
}
