import type { SSEStreamingApi } from 'hono/streaming';
import type { Overview, Query } from '../../../src/ports/queries.ts';
import type { Channel } from './channel.ts';
import type { Change, Seen, Update, Welcome } from './wire.ts';

interface Sources {
  channel: Channel;
  overview: Overview;
  welcome: Welcome;
}

/** Keeps one tab up to date until it goes away: the page's own threads, the entries of one, and its queries. */
export async function feed(
  stream: SSEStreamingApi,
  { channel, overview, welcome }: Sources,
  thread: string,
  queries: readonly Query[],
): Promise<void> {
  const send = (update: Update): Promise<void> => stream.writeSSE({ data: JSON.stringify(update) });
  // Only the newest change to each thing waits, so a tab that stops reading costs a bounded amount of memory.
  const waiting = new Map<string, Change | Seen>();
  let wake = (): void => {};
  stream.onAbort(() => wake());
  const hold = (key: string, update: Change | Seen): void => {
    waiting.set(key, update);
    wake();
  };

  const watch = await channel.watch(thread, (change) =>
    hold(change.kind === 'entry' ? `entry ${change.entry.id}` : `thread ${change.thread.id}`, change),
  );
  const stops = queries.map((query, index) =>
    overview.watch(query, (sight) => hold(`sight ${index}`, { kind: 'sight', of: query.kind, sight })),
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
