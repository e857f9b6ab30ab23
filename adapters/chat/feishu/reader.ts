import type { Thread } from '../../../src/model/thread.ts';
import type { HistoryMessage, Message } from '../../../src/ports/chat.ts';
import { type Api, messagePath } from './api.ts';
import { contentOf, type Written } from './content.ts';
import { failedAs } from './errors.ts';
import type { Position, Threads } from './threads.ts';

/** A message as the API lists it. */
interface Item extends Position {
  msg_type: string;
  create_time: string;
  deleted?: boolean;
  updated?: boolean;
  sender?: { id: string; sender_type: string; sender_name?: string };
  body?: { content: string };
  mentions?: Written['mentions'];
}

interface Page {
  data?: { items?: Item[]; has_more?: boolean; page_token?: string };
}

/** Without the first of these, a card comes back as a notice to upgrade the client. */
const IN_FULL = { card_msg_content_type: 'user_card_content', with_sender_name: true };
/** Each page and each quoted message costs a call, of which a tenant may have few. */
const MOST_PAGES = 10;
const MOST_QUOTED = 10;

/** Reads threads back from Feishu. */
export class Reader {
  readonly #api: Api;
  readonly #threads: Threads;

  constructor(api: Api, threads: Threads) {
    this.#api = api;
    this.#threads = threads;
  }

  /** Nothing, if it was deleted. */
  async message(id: string): Promise<Item | undefined> {
    try {
      const { data } = await this.#api.call<Page>({ method: 'GET', path: messagePath(id), params: IN_FULL });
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
    const remarksIn = (items: Item[]): HistoryMessage[] =>
      items
        .filter((item) => item.message_id !== before?.id && !(until && timeOf(item) > until))
        .flatMap((item) => remarkOf(item, botIds, direct));

    const items = await this.#gather(thread, (found) => remarksIn(found).length >= limit, until);
    const remarks = new Map(remarksIn(items).map((remark) => [remark.id, remark]));
    let quoted = items.find((item) => item.message_id === thread.id)?.parent_id;
    for (let count = 0; quoted && count < MOST_QUOTED && remarks.size < limit; count++) {
      const item = await this.message(quoted);
      for (const remark of remarksIn(item ? [item] : [])) remarks.set(remark.id, remark);
      quoted = item?.parent_id;
    }
    const all = [...remarks.values()].sort((a, b) => a.at - b.at);
    return all.slice(Math.max(0, all.length - limit));
  }

  /** The bot's card that carries this tag. */
  async tagged(thread: Thread, tag: string): Promise<Item | undefined> {
    // Any app can write any tag.
    const matches = ({ sender, body, deleted }: Item): boolean =>
      !deleted && sender?.id === this.#api.appId && (body?.content.includes(`"${tag}"`) ?? false);
    return (await this.#gather(thread, (found) => found.some(matches))).find(matches);
  }

  async #gather(thread: Thread, enough: (found: Item[]) => boolean, until?: number): Promise<Item[]> {
    const known = await this.#threads.about(thread);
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
  async #list(query: object, enough: (found: Item[]) => boolean): Promise<Item[]> {
    const found: Item[] = [];
    let page_token: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const params = { ...query, ...IN_FULL, sort_type: 'ByCreateTimeDesc', page_size: 50, page_token };
      const { data = {} } = await this.#api.call<Page>({ method: 'GET', path: '/im/v1/messages', params });
      found.push(...(data.items ?? []));
      page_token = data.page_token;
      if (!data.has_more || enough(found)) break;
    }
    return found;
  }
}

function timeOf(item: Item | undefined): number {
  return Number(item?.create_time ?? 0);
}

/** The messages that quote this one, directly or not. */
function quotesOf(first: Item, newestFirst: Item[]): Item[] {
  const chain = new Set([first.message_id]);
  return newestFirst.toReversed().filter(({ message_id, parent_id = '', root_id = '', thread_id }) => {
    const belongs = !thread_id && (chain.has(parent_id) || chain.has(root_id));
    if (belongs) chain.add(message_id);
    return belongs;
  });
}

function remarkOf(item: Item, botIds: readonly string[], direct: boolean): HistoryMessage[] {
  const { message_id: id, msg_type: type, sender, body, mentions } = item;
  if (item.deleted || !sender || !body || botIds.includes(sender.id)) return [];
  const { text, files, mentionsBot } = contentOf({ id, type, content: body.content, mentions }, botIds);
  if (!text && files.length === 0) return [];
  const byPerson = sender.sender_type === 'user';
  const author = byPerson ? sender.id : sender.sender_name || sender.id;
  const addressed = byPerson && (mentionsBot || direct);
  return [{ id, at: timeOf(item), author, byPerson, text, addressed, ...(files.length > 0 && { files }) }];
}
