import { z } from 'zod';
import { plain } from '../../../src/model/text.ts';
import { oneLine } from '../../../src/util/strings.ts';
import type { Entry, ThreadSummary } from './wire.ts';

const TITLE_CHARS = 120;

/** A thread's table of contents. Its entries are records of their own, so that an edit rewrites only one. */
export const ThreadRecord = z.object({
  id: z.string(),
  title: z.string(),
  at: z.number(),
  entries: z.array(z.object({ id: z.string() })),
});
export type ThreadRecord = z.infer<typeof ThreadRecord>;

/** The threads that were last written in, so that opening the page does not read them all. */
export const RecentRecord = z.object({ newestFirst: z.array(z.string()) });

export const FileRecord = z.object({ name: z.string(), content: z.string(), encoding: z.literal('base64').optional() });

/** A thread with nothing listed yet, named after the entry that opens it. */
export function newThread(id: string, first: Entry): ThreadRecord {
  const title = first.kind === 'message' ? first.text : first.kind === 'view' ? plain(first.view.summary) : first.name;
  return { id, title: oneLine(title, TITLE_CHARS), at: first.at, entries: [] };
}

/** The thread with this entry listed. It is the same record if it has the entry already. */
export function withEntry(thread: ThreadRecord, { id, at }: Entry): ThreadRecord {
  return hasEntry(thread, id) ? thread : { ...thread, at, entries: [...thread.entries, { id }] };
}

export function hasEntry(thread: ThreadRecord | undefined, id: string): boolean {
  return thread?.entries.some((entry) => entry.id === id) ?? false;
}

export function summaryOf({ id, title, at }: ThreadRecord): ThreadSummary {
  return { id, title, at };
}
