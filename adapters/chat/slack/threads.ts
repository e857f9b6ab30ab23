import type { ConversationsRepliesArguments, WebClient } from '@slack/web-api';
import type { Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage } from '../../../src/ports/chat.ts';
import { remarkFrom } from './incoming.ts';
import type { Posted } from './wire.ts';

/** The type of the metadata that holds a post's key. */
export const TAG = 'threadlane_message';

const PAGE = 200;

export async function findTagged(
  client: WebClient,
  thread: Thread,
  key: string,
  botUser?: string,
): Promise<string | undefined> {
  for await (const { user, metadata, ts } of messagesIn(client, thread, { include_all_metadata: true })) {
    // Any app can write any tag.
    if (user === botUser && metadata?.event_type === TAG && metadata.event_payload?.key === key) return ts;
  }
  return undefined;
}

/** Slack cannot be asked for the end of a thread, so all of it is read. */
export async function historyOf(
  client: WebClient,
  thread: Thread,
  { before, limit }: { before?: { id: string }; limit: number },
  botUser?: string,
): Promise<HistoryMessage[]> {
  // The thread's first message can come with every page, whatever the range.
  const remarks = new Map<string, HistoryMessage>();
  for await (const posted of messagesIn(client, thread, { latest: before?.id })) {
    const remark = remarkFrom(posted, thread.channel, botUser);
    if (remark && (!before || byTime(remark, before) < 0)) remarks.set(remark.id, remark);
  }
  return [...remarks.values()].sort(byTime).slice(Math.max(0, remarks.size - limit));
}

async function* messagesIn(
  client: WebClient,
  { channel, id }: Thread,
  query: Pick<ConversationsRepliesArguments, 'latest' | 'include_all_metadata'>,
): AsyncGenerator<Posted> {
  let cursor: string | undefined;
  do {
    const page = await client.conversations.replies({ ...query, channel, ts: id, limit: PAGE, cursor });
    yield* page.messages ?? [];
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
}

/** An id is a time in microseconds, where `at` cannot tell apart two messages of one millisecond. */
function byTime(a: { id: string }, b: { id: string }): number {
  return Number(a.id) - Number(b.id);
}
