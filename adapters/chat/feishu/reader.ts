import type { Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage, Message } from '../../../src/ports/chat.ts';
import { type Api, messagePath } from './api.ts';
import { type MessageBody, parseContent } from './content.ts';
import { failedAs } from './errors.ts';
import type { Position, ThreadIndex } from './thread-index.ts';

/** A message as the API lists it. */
interface ApiMessage extends Position {
  msg_type: string;
  create_time: string;
  deleted?: boolean;
  updated?: boolean;
  sender?: { id: string; sender_type: string; sender_name?: string };
  body?: { content: string };
  mentions?: MessageBody['mentions'];
}

interface Page {
  data?: { items?: ApiMessage[]; has_more?: boolean; page_token?: string };
}

/** Without the first of these, a card comes back as a notice to upgrade the client. */
const FULL_CONTENT = { card_msg_content_type: 'user_card_content', with_sender_name: true };
/** Each page and each quoted message costs a call, of which a tenant may have few. */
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

  /** Nothing, if it was deleted. */
  async message(id: string): Promise<ApiMessage | undefined> {
    try {
      const { data } = await this.#api.call<Page>({ method: 'GET', path: messagePath(id), params: FULL_CONTENT });
      return data?.items?.find((item) => item.message_id === id);
    } catch (error) {
      if (failedAs(error, 'message_gone')) return undefined;
      throw error;
    }
  }

  /** What led to a thread's first message, that message, its topic, and the quotes of it that stand in the chat. */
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
    // Any app can write any tag.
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

    const seconds = { start_time: Math.floor(timeOf(first) / 1000), end_time: until && Math.ceil(until / 1000) };
    const inChat = await this.#list(
      { container_id_type: 'chat', container_id: thread.channel, ...seconds },
      () => true,
    );
    return [first, ...quotesOf(first, inChat), ...inTopic];
  }

  /** Newest first. */
  async #list(query: object, enough: (found: ApiMessage[]) => boolean): Promise<ApiMessage[]> {
    const found: ApiMessage[] = [];
    let page_token: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const params = { ...query, ...FULL_CONTENT, sort_type: 'ByCreateTimeDesc', page_size: 50, page_token };
      const { data = {} } = await this.#api.call<Page>({ method: 'GET', path: '/im/v1/messages', params });
      found.push(...(data.items ?? []));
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
