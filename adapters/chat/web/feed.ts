import type { SSEStreamingApi } from 'hono/streaming';
import type { DashboardApi } from '../../../src/ports/operator.ts';
import type { Query } from '../../../src/ports/queries.ts';
import type { Channel } from './channel.ts';
import type { Change, QueryUpdate, Update, Welcome } from './wire.ts';

/** Keeps one tab up to date until it disconnects: the dashboard's own threads, the entries of one, and its queries. */
export async function feed(
  stream: SSEStreamingApi,
  { channel, operator, welcome }: { channel: Channel; operator: DashboardApi; welcome: Welcome },
  thread: string,
  queries: readonly Query[],
): Promise<void> {
  const send = (update: Update): Promise<void> => stream.writeSSE({ data: JSON.stringify(update) });
  // Only the newest change to each thing waits, so a tab that stops reading costs a bounded amount of memory.
  const waiting = new Map<string, Change | QueryUpdate>();
  let wake = (): void => {};
  stream.onAbort(() => wake());
  const enqueue = (key: string, update: Change | QueryUpdate): void => {
    waiting.set(key, update);
    wake();
  };

  const watch = await channel.watch(thread, (change) =>
    enqueue(change.kind === 'entry' ? `entry ${change.entry.id}` : `thread ${change.thread.id}`, change),
  );
  const stops = queries.map((query, index) =>
    operator.watch(query, (result) => enqueue(`query ${index}`, { kind: 'sight', of: query.kind, sight: result })),
  );
  try {
    await send({ kind: 'snapshot', welcome, threads: watch.threads, entries: watch.entries });
    while (!stream.aborted) {
      if (waiting.size === 0) await new Promise<void>((resolve) => (wake = resolve));
      for (const [key, change] of waiting) {
        waiting.delete(key);
        await send(change);
      }
    }
  } finally {
    for (const stop of [watch.stop, ...stops]) stop();
  }
}
