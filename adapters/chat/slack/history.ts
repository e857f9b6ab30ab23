import type { ConversationsRepliesArguments, WebClient } from '@slack/web-api';
import type { Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage } from '../../../src/ports/chat.ts';
import { toHistoryMessage } from './incoming.ts';
import type { SlackMessage } from './types.ts';

/** The `event_type` of the message metadata in which each post carries its key. */
export const METADATA_TYPE = 'threadlane_message';

const PAGE_SIZE = 200;

export async function findByKey(
  client: WebClient,
  thread: Thread,
  key: string,
  botUser?: string,
): Promise<string | undefined> {
  for await (const { user, metadata, ts } of threadMessages(client, thread, { include_all_metadata: true })) {
    // Check the author too, because any app can write the same metadata.
    if (user === botUser && metadata?.event_type === METADATA_TYPE && metadata.event_payload?.key === key) return ts;
  }
  return undefined;
}

/** Reads the whole thread, because Slack cannot be asked for only its last messages. */
export async function readHistory(
  client: WebClient,
  thread: Thread,
  { before, limit }: { before?: { id: string }; limit: number },
  botUser?: string,
): Promise<HistoryMessage[]> {
  // Keyed by id, because Slack can repeat the thread's first message on every page, whatever the range.
  const messages = new Map<string, HistoryMessage>();
  for await (const posted of threadMessages(client, thread, { latest: before?.id })) {
    const message = toHistoryMessage(posted, thread.channel, botUser);
    if (message && (!before || byTime(message, before) < 0)) messages.set(message.id, message);
  }
  return [...messages.values()].sort(byTime).slice(Math.max(0, messages.size - limit));
}

async function* threadMessages(
  client: WebClient,
  { channel, id }: Thread,
  query: Pick<ConversationsRepliesArguments, 'latest' | 'include_all_metadata'>,
): AsyncGenerator<SlackMessage> {
  let cursor: string | undefined;
  do {
    const page = await client.conversations.replies({ ...query, channel, ts: id, limit: PAGE_SIZE, cursor });
    yield* page.messages ?? [];
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
}

/** Compares ids, which are times in microseconds. `at` cannot order two messages of the same millisecond. */
function byTime(a: { id: string }, b: { id: string }): number {
  return Number(a.id) - Number(b.id);
}
