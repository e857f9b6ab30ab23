// What the server sends to the page. Types only, since both sides compile this file.
import type { TaskState } from '../../../src/model/task.ts';
import type { View } from '../../../src/model/view.ts';
import type { Query, QueryResult } from '../../../src/ports/queries.ts';

/** What an empty thread shows. */
export interface Welcome {
  note?: string;
  examples: readonly { text: string; about: string }[];
}

export interface ThreadSummary {
  id: string;
  title: string;
  /** When its newest message was added. Edits do not count, so that the list keeps its order while tasks run. */
  at: number;
  state?: TaskState;
}

/** One item of a thread. */
export type Entry = MessageEntry | ViewEntry | FileEntry;

export interface MessageEntry {
  kind: 'message';
  id: string;
  at: number;
  text: string;
  /** Whether the bot has reacted to it. */
  received: boolean;
}

export interface ViewEntry {
  kind: 'view';
  id: string;
  at: number;
  view: View;
}

/** The content is fetched separately, from `api/files/<id>`. */
export interface FileEntry {
  kind: 'file';
  id: string;
  at: number;
  name: string;
  bytes: number;
}

/** `api/events?thread=<id>&watch=<queries>` starts with a snapshot, then sends each thing that changes, whole. */
export type Update = Snapshot | Change | QueryUpdate;

/** A new result of one of the watched queries. `sight` is the released name on the wire. */
export interface QueryUpdate {
  kind: 'sight';
  of: Query['kind'];
  sight: QueryResult;
}

export interface Snapshot {
  kind: 'snapshot';
  welcome: Welcome;
  threads: ThreadSummary[];
  entries: Entry[];
}

export type Change = { kind: 'thread'; thread: ThreadSummary } | { kind: 'entry'; thread: string; entry: Entry };
