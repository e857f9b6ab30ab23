import type { SSEStreamingApi } from 'hono/streaming';
import type { Channel } from './channel.ts';
import type { Change, Update, Welcome } from './wire.ts';

/** Keeps one tab up to date until it goes away: the list of threads, and the entries of the one that it shows. */
export async function feed(stream: SSEStreamingApi, channel: Channel, thread: string, welcome: Welcome): Promise<void> {
  const send = (update: Update): Promise<void> => stream.writeSSE({ data: JSON.stringify(update) });
  // Only the newest change to each thing waits, so a tab that stops reading costs a bounded amount of memory.
  const waiting = new Map<string, Change>();
  let wake = (): void => {};
  stream.onAbort(() => wake());

  const watch = await channel.watch(thread, (change) => {
    waiting.set(change.kind === 'entry' ? `entry ${change.entry.id}` : `thread ${change.thread.id}`, change);
    wake();
  });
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
    watch.stop();
  }
}
