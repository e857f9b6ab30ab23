import { z } from 'zod';
import { TaskState } from '../../../src/model/task.ts';
import { plain } from '../../../src/model/text.ts';
import { oneLine } from '../../../src/util/strings.ts';
import type { Entry, ThreadSummary } from './wire.ts';

const TITLE_CHARS = 120;

/** A thread's table of contents. Its entries are records of their own, so that an edit rewrites only one. */
export const ThreadRecord = z.object({
  id: z.string(),
  title: z.string(),
  at: z.number(),
  entries: z.array(z.object({ id: z.string(), state: TaskState.optional() })),
});
export type ThreadRecord = z.infer<typeof ThreadRecord>;

/** The threads that were last written in, so that opening the page does not read them all. */
export const RecentRecord = z.object({ newestFirst: z.array(z.string()) });

export const FileRecord = z.object({ name: z.string(), content: z.string() });

/** A thread with nothing listed yet, named after the entry that opens it. */
export function newThread(id: string, first: Entry): ThreadRecord {
  const title = first.kind === 'message' ? first.text : first.kind === 'view' ? plain(first.view.summary) : first.name;
  return { id, title: oneLine(title, TITLE_CHARS), at: first.at, entries: [] };
}

/** The thread with this entry listed as it now is. It is the same record if there is nothing to change. */
export function withEntry(thread: ThreadRecord, entry: Entry): ThreadRecord {
  const item = { id: entry.id, state: stateOf(entry) };
  const index = thread.entries.findIndex(({ id }) => id === entry.id);
  if (index < 0) return { ...thread, at: entry.at, entries: [...thread.entries, item] };
  if (thread.entries[index]?.state === item.state) return thread;
  return { ...thread, entries: thread.entries.with(index, item) };
}

export function summaryOf({ id, title, at, entries }: ThreadRecord): ThreadSummary {
  const states = entries.flatMap(({ state }) => state ?? []);
  return { id, title, at, state: liveAmong(states) ?? states.at(-1) };
}

function stateOf(entry: Entry): TaskState | undefined {
  if (entry.kind !== 'view') return undefined;
  const states = entry.view.parts.flatMap((part) => (part.kind === 'row' ? part.state : []));
  // A settled fan-out counts as succeeded if any candidate did.
  return liveAmong(states) ?? (states.includes('succeeded') ? 'succeeded' : states.at(-1));
}

function liveAmong(states: TaskState[]): TaskState | undefined {
  return (['running', 'queued'] as const).find((state) => states.includes(state));
}
