// What the server sends to the page. Both sides compile this file, and the page imports only its types.
import { z } from 'zod';
import type { Text } from '../../../src/model/text.ts';
import type { View } from '../../../src/model/view.ts';
import type { Query, QueryResult } from '../../../src/ports/queries.ts';

/** What an empty thread shows. */
export interface Welcome<Words extends Text = string> {
  note?: Words;
  examples: readonly { text: Words; about: Words }[];
}

export interface ThreadSummary {
  id: string;
  title: string;
  /** When its newest message was added. Edits do not count, so that the list keeps its order while tasks run. */
  at: number;
}

const stamped = z.object({ id: z.string(), at: z.number() });
const hasParts = z.object({ parts: z.array(z.object({ kind: z.string() })) });

/** One item of a thread, as it is stored and sent. */
export const Entry = z.discriminatedUnion('kind', [
  // `received` says whether the bot has reacted to the message.
  stamped.extend({ kind: z.literal('message'), text: z.string(), received: z.boolean() }),
  stamped.extend({ kind: z.literal('view'), view: z.custom<View>((view) => hasParts.safeParse(view).success) }),
  // A file's content is fetched separately, from `api/files/<id>`.
  stamped.extend({ kind: z.literal('file'), name: z.string(), bytes: z.number(), binary: z.boolean().optional() }),
]);
export type Entry = z.infer<typeof Entry>;
export type MessageEntry = Extract<Entry, { kind: 'message' }>;
export type FileEntry = Extract<Entry, { kind: 'file' }>;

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
