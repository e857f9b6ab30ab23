import pLimit from 'p-limit';
import type { Attachment } from '../../../src/model/view.ts';
import type { Collections } from '../../../src/ports/collections.ts';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { FileRecord, hasEntry, newThread, RecentRecord, summaryOf, ThreadRecord, withEntry } from './records.ts';
import { type Change, Entry, type ThreadSummary } from './wire.ts';

/** Older threads are listed by the `threads` query, like those of any other platform. */
export const RECENT_THREADS = 100;

/** Stores the dashboard's own threads and their entries, as a chat platform would. Nothing is held in memory. */
export interface Channel {
  /** Appends an entry, starting the thread if it is new. If the thread has that id already, nothing changes. */
  add(thread: string, entry: Entry): Promise<void>;
  addFile(thread: string, id: string, file: Attachment): Promise<void>;
  /** Resolves to false if there is no such entry. */
  amend(thread: string, id: string, change: (entry: Entry) => Entry): Promise<boolean>;
  has(thread: string, id: string): Promise<boolean>;
  file(id: string): Promise<Attachment | undefined>;
  /** The recent threads and one thread's entries as they are now. `onChange` gets every later change. */
  watch(thread: string, onChange: (change: Change) => void): Promise<Watch>;
}

interface Watch {
  threads: ThreadSummary[];
  entries: Entry[];
  stop(): void;
}

export function openChannel(collections: Collections, log: Log): Channel {
  const threads = collections('web-threads', ThreadRecord);
  const entries = collections('web-entries', Entry);
  const files = collections('web-files', FileRecord);
  const recent = collections('web-recent', RecentRecord);
  const watchers = new Set<{ thread: string; onChange(change: Change): void }>();
  // Calls run one at a time, so that no write undoes another or falls between a snapshot and its changes.
  const serially = pLimit(1);

  /** The thread is written last: an entry exists only once it is listed, so a crash in between does no harm. */
  async function write(before: ThreadRecord, entry: Entry): Promise<void> {
    const thread = withEntry(before, entry);
    await entries.set(keyOf(thread.id, entry.id), entry);
    if (thread !== before) await threads.set(thread.id, thread);

    for (const watcher of watchers) {
      if (watcher.thread === thread.id) watcher.onChange({ kind: 'entry', thread: thread.id, entry });
      if (thread !== before) watcher.onChange({ kind: 'thread', thread: summaryOf(thread) });
    }
  }

  function add(threadId: string, entry: Entry): Promise<void> {
    return serially(async () => {
      const thread = (await threads.get(threadId)) ?? newThread(threadId, entry);
      if (hasEntry(thread, entry.id)) return;
      const ids = await recentIds();
      if (ids[0] !== threadId) await keepRecent([threadId, ...ids]);
      await write(thread, entry);
    });
  }

  async function keepRecent(ids: string[]): Promise<string[]> {
    const newestFirst = [...new Set(ids)].slice(0, RECENT_THREADS);
    await recent.set('threads', { newestFirst });
    return newestFirst;
  }

  /** A list that is missing or damaged is made again from the threads themselves. */
  async function recentIds(): Promise<string[]> {
    const kept = await recent.get('threads').catch(() => undefined);
    if (kept) return kept.newestFirst;
    const all: { id: string; at: number }[] = [];
    for await (const [id, { at }] of threads.entries()) all.push({ id, at });
    return all.length === 0 ? [] : keepRecent(all.sort((a, b) => b.at - a.at).map(({ id }) => id));
  }

  // One damaged record must not lock the person out of the rest.
  const skip = (error: unknown): undefined =>
    void log.error({ error: messageOf(error) }, 'skipped a dashboard message');

  async function entriesOf(threadId: string): Promise<Entry[]> {
    const listed = (await threads.get(threadId))?.entries ?? [];
    const found = await Promise.all(listed.map(({ id }) => entries.get(keyOf(threadId, id)).catch(skip)));
    return found.filter((entry) => entry !== undefined);
  }

  return {
    add,

    async addFile(thread, id, { name, content, encoding }) {
      await files.set(id, { name, content, encoding });
      const bytes = Buffer.byteLength(content, encoding);
      await add(thread, { kind: 'file', id, at: Date.now(), name, bytes, binary: encoding && true });
    },

    amend: (threadId, id, change) =>
      serially(async () => {
        const thread = await threads.get(threadId);
        const entry = await entries.get(keyOf(threadId, id));
        if (!thread || !entry) return false;
        await write(thread, change(entry));
        return true;
      }),

    has: (thread, id) => serially(async () => hasEntry(await threads.get(thread), id)),

    file: (id) => files.get(id),

    watch: (thread, onChange) =>
      serially(async () => {
        const ids = [...new Set([...(await recentIds()), thread])];
        const records = await Promise.all(ids.map((id) => threads.get(id).catch(skip)));
        const summaries = records.flatMap((record) => (record ? summaryOf(record) : []));
        const snapshot = { threads: summaries, entries: await entriesOf(thread) };
        const watcher = { thread, onChange };
        watchers.add(watcher);
        return { ...snapshot, stop: () => void watchers.delete(watcher) };
      }),
  };
}

function keyOf(thread: string, id: string): string {
  return `${thread}/${id}`;
}
