import type { ConversationsRepliesArguments, WebClient } from '@slack/web-api';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage } from '../../../src/ports/chat.ts';
import { type BotIds, toHistoryMessage } from './messages.ts';
import type { SlackMessage } from './types.ts';

/** The `event_type` of the message metadata in which each post carries its key. */
export const METADATA_TYPE = 'threadlane_message';

const PAGE_SIZE = 200;
/** A whole chat has no end, so only this many of its newest messages are looked at. */
const MAX_TOP_LEVEL = 1000;

export async function findByKey(
  client: WebClient,
  thread: Thread,
  key: string,
  botIds: BotIds,
): Promise<string | undefined> {
  for await (const { user = '', metadata, ts } of threadMessages(client, thread, { include_all_metadata: true })) {
    // Check the author too, because any app can write the same metadata.
    const isOurs = botIds.includes(user) && metadata?.event_type === METADATA_TYPE;
    if (isOurs && metadata.event_payload?.key === key) return ts;
  }
  return undefined;
}

/** Reads the whole thread, because Slack cannot be asked for only its last messages. */
export async function readHistory(
  client: WebClient,
  thread: Thread,
  { before, limit }: { before?: { id: string }; limit: number },
  botIds: BotIds,
): Promise<HistoryMessage[]> {
  // Keyed by id, because Slack can repeat the thread's first message on every page, whatever the range.
  const messages = new Map<string, HistoryMessage>();
  for await (const posted of threadMessages(client, thread, { latest: before?.id })) {
    const message = toHistoryMessage({ ...posted, channel: thread.channel }, botIds);
    if (message && (!before || byTime(message, before) < 0)) messages.set(message.id, message);
    if (thread.id === MAIN_THREAD && messages.size >= limit) break;
  }
  return [...messages.values()].sort(byTime).slice(Math.max(0, messages.size - limit));
}

/** A thread comes oldest first, and the top-level messages of `MAIN_THREAD` newest first. */
async function* threadMessages(
  client: WebClient,
  { channel, id }: Thread,
  query: Pick<ConversationsRepliesArguments, 'latest' | 'include_all_metadata'>,
): AsyncGenerator<SlackMessage> {
  let cursor: string | undefined;
  let left = id === MAIN_THREAD ? MAX_TOP_LEVEL : Number.POSITIVE_INFINITY;
  do {
    const range = { ...query, channel, limit: PAGE_SIZE, cursor };
    const page = await (id === MAIN_THREAD
      ? client.conversations.history(range)
      : client.conversations.replies({ ...range, ts: id }));
    const messages = (page.messages ?? []) as SlackMessage[];
    yield* messages;
    left -= messages.length;
    cursor = page.response_metadata?.next_cursor;
  } while (cursor && left > 0);
}

/** Compares ids, which are times in microseconds. `at` cannot order two messages of the same millisecond. */
function byTime(a: { id: string }, b: { id: string }): number {
  return Number(a.id) - Number(b.id);
}
