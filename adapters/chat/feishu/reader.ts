import type { Client } from '@larksuiteoapi/node-sdk';
import type { Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage, Message } from '../../../src/ports/chat.ts';
import { type Api, messagePath } from './api.ts';
import { parseContent } from './content.ts';
import { failedAs } from './errors.ts';
import type { Position, ThreadIndex } from './thread-index.ts';

type List = Client['im']['v1']['message']['list'];
type ListParams = NonNullable<Parameters<List>[0]>['params'];
type Listed = NonNullable<NonNullable<Awaited<ReturnType<List>>['data']>['items']>[number];
/** A message as the API returns it. The SDK types every field as optional, but Feishu always sends these. */
type ApiMessage = Listed & Position & { msg_type: string };

/** Without `card_msg_content_type`, Feishu returns a notice to upgrade the client in place of a card. */
const FULL_CONTENT = { card_msg_content_type: 'user_card_content', with_sender_name: true };
/** Each page and each quoted message costs one call of the tenant's monthly quota. */
const MAX_PAGES = 10;
const MAX_QUOTED = 10;

/** Reads threads back from Feishu. */
export class MessageReader {
  readonly #api: Api;
  readonly #threads: ThreadIndex;

  constructor(api: Api, threads: ThreadIndex) {
    this.#api = api;
    this.#threads = threads;
  }

  /** Returns undefined if the message was deleted. */
  async message(id: string): Promise<ApiMessage | undefined> {
    try {
      const { data } = await this.#api.client.im.v1.message.get({ path: messagePath(id), params: FULL_CONTENT });
      return data?.items?.find((item): item is ApiMessage => item.message_id === id);
    } catch (error) {
      if (failedAs(error, 'message_gone')) return undefined;
      throw error;
    }
  }

  /** Reads a thread's first message, the messages that it quotes, its topic, and the quotes of it in the chat. */
  async history(
    thread: Thread,
    { before, limit }: { before?: Pick<Message, 'id' | 'at'>; limit: number },
    botIds: readonly string[],
  ): Promise<HistoryMessage[]> {
    const until = before && (before.at ?? timeOf(await this.message(before.id)));
    const direct = this.#threads.isDirect(thread);
    const toHistory = (items: ApiMessage[]): HistoryMessage[] =>
      items
        .filter((item) => item.message_id !== before?.id && !(until && timeOf(item) > until))
        .flatMap((item) => toHistoryMessage(item, botIds, direct));

    const items = await this.#fetchThread(thread, (found) => toHistory(found).length >= limit, until);
    const messages = new Map(toHistory(items).map((message) => [message.id, message]));
    let quoted = items.find((item) => item.message_id === thread.id)?.parent_id;
    for (let count = 0; quoted && count < MAX_QUOTED && messages.size < limit; count++) {
      const item = await this.message(quoted);
      for (const message of toHistory(item ? [item] : [])) messages.set(message.id, message);
      quoted = item?.parent_id;
    }
    const all = [...messages.values()].sort((a, b) => a.at - b.at);
    return all.slice(Math.max(0, all.length - limit));
  }

  /** The bot's card that carries this tag. */
  async findByTag(thread: Thread, tag: string): Promise<ApiMessage | undefined> {
    // Check the sender too, because any app can put the same tag in a card.
    const matches = ({ sender, body, deleted }: ApiMessage): boolean =>
      !deleted && sender?.id === this.#api.appId && (body?.content.includes(`"${tag}"`) ?? false);
    return (await this.#fetchThread(thread, (found) => found.some(matches))).find(matches);
  }

  async #fetchThread(thread: Thread, enough: (found: ApiMessage[]) => boolean, until?: number): Promise<ApiMessage[]> {
    const known = await this.#threads.entryOf(thread);
    const first = thread.id === known.topic ? undefined : await this.message(thread.id);
    const topic = known.topic ?? first?.thread_id;
    const inTopic = topic ? await this.#list({ container_id_type: 'thread', container_id: topic }, enough) : [];
    if (!first) return inTopic;

    const start_time = String(Math.floor(timeOf(first) / 1000));
    const end_time = until === undefined ? undefined : String(Math.ceil(until / 1000));
    const query = { container_id_type: 'chat', container_id: thread.channel, start_time, end_time };
    const inChat = await this.#list(query, () => true);
    return [first, ...quotesOf(first, inChat), ...inTopic];
  }

  /** Newest first. */
  async #list(query: ListParams, enough: (found: ApiMessage[]) => boolean): Promise<ApiMessage[]> {
    const found: ApiMessage[] = [];
    let page_token: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const params = { ...query, ...FULL_CONTENT, sort_type: 'ByCreateTimeDesc', page_size: 50, page_token } as const;
      const { data = {} } = await this.#api.client.im.v1.message.list({ params });
      found.push(...((data.items ?? []) as ApiMessage[]));
      page_token = data.page_token;
      if (!data.has_more || enough(found)) break;
    }
    return found;
  }
}

function timeOf(item: ApiMessage | undefined): number {
  return Number(item?.create_time ?? 0);
}

/** The messages that quote this one, directly or not. */
function quotesOf(first: ApiMessage, newestFirst: ApiMessage[]): ApiMessage[] {
  const chain = new Set([first.message_id]);
  return newestFirst.toReversed().filter(({ message_id, parent_id = '', root_id = '', thread_id }) => {
    const belongs = !thread_id && (chain.has(parent_id) || chain.has(root_id));
    if (belongs) chain.add(message_id);
    return belongs;
  });
}

function toHistoryMessage(item: ApiMessage, botIds: readonly string[], direct: boolean): HistoryMessage[] {
  const { message_id: id, msg_type: type, sender, body, mentions } = item;
  if (item.deleted || !sender || !body || botIds.includes(sender.id)) return [];
  const { text, files, mentionsBot } = parseContent({ id, type, content: body.content, mentions }, botIds);
  if (!text && files.length === 0) return [];
  const byPerson = sender.sender_type === 'user';
  const author = byPerson ? sender.id : sender.sender_name || sender.id;
  const addressed = byPerson && (mentionsBot || direct);
  return [{ id, at: timeOf(item), author, byPerson, text, addressed, ...(files.length > 0 && { files }) }];
}
