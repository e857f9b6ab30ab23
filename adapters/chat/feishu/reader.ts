import type { Client } from '@larksuiteoapi/node-sdk';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage, Message } from '../../../src/ports/chat.ts';
import { isBlank, withQuoteInText } from '../shared/findings.ts';
import { unlessRefused } from '../shared/refusals.ts';
import { type Api, messagePath } from './api.ts';
import { type MessageBody, mentionsBot, parseContent } from './content.ts';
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
  readonly #appIds = new Map<string, string>();

  constructor(api: Api, threads: ThreadIndex) {
    this.#api = api;
    this.#threads = threads;
  }

  /** Returns undefined if the message was deleted. */
  async message(id: string): Promise<ApiMessage | undefined> {
    return (await this.#get(id)).find((item) => item.message_id === id);
  }

  /** The `cli_` id of the app that sent a message. An event has only its bot's open id, which no console shows. */
  async appIdOf(openId: string, messageId: string): Promise<string | undefined> {
    const appId = this.#appIds.get(openId) ?? (await unlessRefused(this.message(messageId)))?.sender?.id;
    if (appId) this.#appIds.set(openId, appId);
    return appId;
  }

  /** Fetches the messages inside a forward. One that the app may not read stays empty, and is named as unread. */
  async withForwarded(body: MessageBody): Promise<MessageBody> {
    if (body.type !== 'merge_forward') return body;
    return { ...body, forwarded: forwardedIn(body.id, (await unlessRefused(this.#get(body.id))) ?? []) };
  }

  /** Reads a thread's first message, the messages that it quotes, its topic, and the quotes of it in the chat. */
  async history(
    thread: Thread,
    { before, limit }: { before?: Pick<Message, 'id' | 'at'>; limit: number },
    botIds: readonly string[],
  ): Promise<HistoryMessage[]> {
    const until = before && (before.at ?? timeOf(await this.message(before.id)));
    const wanted = (items: ApiMessage[]): ApiMessage[] =>
      items.filter(
        (item) => item.message_id !== before?.id && !(until && timeOf(item) > until) && hasContent(item, botIds),
      );

    const items = await this.#fetchThread(thread, (found) => wanted(found).length >= limit, until);
    const byId = new Map(wanted(items).map((item) => [item.message_id, item]));
    let quoted = items.find((item) => item.message_id === thread.id)?.parent_id;
    for (let count = 0; quoted && count < MAX_QUOTED && byId.size < limit; count++) {
      const item = await this.message(quoted);
      for (const one of wanted(item ? [item] : [])) byId.set(one.message_id, one);
      quoted = item?.parent_id;
    }
    const newest = [...byId.values()].sort((a, b) => timeOf(a) - timeOf(b)).slice(Math.max(0, byId.size - limit));
    return Promise.all(newest.map((item) => this.#toHistory(item, botIds, this.#threads.isDirect(thread))));
  }

  async #toHistory(item: ApiMessage, botIds: readonly string[], direct: boolean): Promise<HistoryMessage> {
    const body = await this.withForwarded(bodyOf(item));
    const byPerson = item.sender?.sender_type === 'user';
    return {
      id: item.message_id,
      at: timeOf(item),
      author: (byPerson && item.sender?.id) || authorOf(item),
      byPerson,
      addressed: byPerson && (direct || mentionsBot(body, botIds)),
      ...withQuoteInText(parseContent(body, botIds)),
    };
  }

  /** A message, followed by all that are forwarded in it, at any depth. */
  async #get(id: string): Promise<ApiMessage[]> {
    try {
      const { data } = await this.#api.client.im.v1.message.get({ path: messagePath(id), params: FULL_CONTENT });
      return (data?.items ?? []) as ApiMessage[];
    } catch (error) {
      if (failedAs(error, 'message_gone')) return [];
      throw error;
    }
  }

  /** The bot's card that carries this tag. */
  async findByTag(thread: Thread, tag: string): Promise<ApiMessage | undefined> {
    // Check the sender too, because any app can put the same tag in a card.
    const matches = ({ sender, body, deleted }: ApiMessage): boolean =>
      !deleted && sender?.id === this.#api.appId && (body?.content.includes(`"${tag}"`) ?? false);
    return (await this.#fetchThread(thread, (found) => found.some(matches))).find(matches);
  }

  async #fetchThread(thread: Thread, enough: (found: ApiMessage[]) => boolean, until?: number): Promise<ApiMessage[]> {
    const end_time = until === undefined ? undefined : String(Math.ceil(until / 1000));
    const chat = { container_id_type: 'chat', container_id: thread.channel, end_time };
    if (thread.id === MAIN_THREAD) return this.#list(chat, enough);

    const known = await this.#threads.entryOf(thread);
    const first = thread.id === known.topic ? undefined : await this.message(thread.id);
    const topic = known.topic ?? first?.thread_id;
    const inTopic = topic ? await this.#list({ container_id_type: 'thread', container_id: topic }, enough) : [];
    if (!first) return inTopic;

    const start_time = String(Math.floor(timeOf(first) / 1000));
    const inChat = await this.#list({ ...chat, start_time }, () => true);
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

function hasContent(item: ApiMessage, botIds: readonly string[]): boolean {
  const { deleted, sender } = item;
  return !deleted && !!sender && !botIds.includes(sender.id) && !isBlank(parseContent(bodyOf(item), botIds));
}

function bodyOf({ message_id: id, msg_type: type, body, mentions }: ApiMessage): MessageBody {
  return { id, type, content: body?.content ?? '', mentions };
}

function authorOf({ sender }: ApiMessage): string {
  return sender?.sender_name || sender?.id || 'someone';
}

/** Builds the tree of a forward from Feishu's flat list, in which each message names the one that holds it. */
function forwardedIn(id: string, items: ApiMessage[]): MessageBody['forwarded'] {
  const others = items.filter((item) => item.upper_message_id !== id);
  return items
    .filter((item) => item.upper_message_id === id)
    .map((item) => ({ ...bodyOf(item), author: authorOf(item), forwarded: forwardedIn(item.message_id, others) }));
}
