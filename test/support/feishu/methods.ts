import { breachOf, meter } from './limits.ts';
import {
  ALL_GROUP_MESSAGES,
  APP_ID,
  BOT_USER,
  type Draft,
  isApp,
  isDirect,
  positionOf,
  type Stored,
  type Tenant,
} from './tenant.ts';

export type Args = Record<string, string>;
export type Answer = { code?: number; bytes?: Buffer; [field: string]: unknown };
export type Methods = Record<string, (args: Args) => Answer>;

export interface Rates {
  /** Of one card. */
  editsPerSecond?: number;
  /** In one chat. */
  postsPerSecond?: number;
}

const RECALLED = 230011;
const INVALID = 230001;
const NO_SCOPE = { code: 230027, msg: 'Lack of necessary permissions.' };
const UUID_LASTS_MS = 3_600_000;
/** Feishu may return fewer than was asked for. A small page makes callers follow the token. */
const PAGE = 20;

export function writingMethods(tenant: Tenant, rates: Rates): Methods {
  const { resources, files, reactions, violations } = tenant;
  const mayEdit = meter(rates.editsPerSecond ?? 5);
  const mayPost = meter(rates.postsPerSecond ?? 5);
  const byUuid = new Map<string | undefined, Stored>();

  function refuse(call: string, code: number, why: string): Answer {
    violations.push(`${call}: ${code}: ${why}`);
    return { code, msg: why };
  }

  function post(args: Args, channel: string, place: (draft: Draft) => Stored): Answer {
    const { msg_type: type = '', content = '', uuid } = args;
    if (!mayPost(channel)) return refuse('post', 230020, 'too many calls');
    if (uuid && uuid.length > 50) return refuse('post', INVALID, 'the uuid is too long');
    const file = type === 'file' ? resources.get(JSON.parse(content).file_key) : undefined;
    if (type !== 'interactive' && !file) return refuse('post', INVALID, 'it is neither a card nor an uploaded file');
    const breach = file ? undefined : breachOf(content);
    if (breach) return refuse('post', breach.code, breach.why);

    const message = place({ user: APP_ID, type, content });
    if (uuid) byUuid.set(uuid, message);
    const thread = message.thread === message.ts ? channel : message.thread;
    if (file) files.push({ name: file.name, content: String(file.content), bytes: file.content, thread });
    return { data: positionOf(message) };
  }

  function repeated({ uuid }: Args): Answer | undefined {
    const first = byUuid.get(uuid);
    return first && Date.now() - first.at < UUID_LASTS_MS ? { data: positionOf(first) } : undefined;
  }

  function reply(args: Args): Answer {
    const target = tenant.find(args.id);
    if (!target || target.deleted) return { code: RECALLED };
    const inTopic = args.reply_in_thread === 'true';
    if (inTopic && target.channel.startsWith('F')) return { code: 230071 };
    return post(args, target.channel, (draft) =>
      tenant.reply(target, inTopic || target.thread_id !== undefined, draft),
    );
  }

  return {
    'message.create': (args) => {
      const { receive_id: channel, receive_id_type } = args;
      if (!channel || receive_id_type !== 'chat_id') return refuse('post', INVALID, 'it names no chat');
      return repeated(args) ?? post(args, channel, (draft) => tenant.start(channel, draft));
    },

    'message.reply': (args) => repeated(args) ?? reply(args),

    'message.patch': ({ id = '', content = '' }) => {
      const message = tenant.find(id);
      if (!message || message.deleted) return { code: RECALLED };
      if (message.user !== APP_ID || message.type !== 'interactive') return refuse('edit', INVALID, 'not our card');
      if (!mayEdit(id)) return refuse('edit', 230020, 'too many calls');
      const breach = breachOf(content);
      if (breach) return refuse('edit', breach.code, breach.why);
      message.earlier.push(message.content);
      message.content = content;
      return {};
    },

    'file.create': ({ file_type, file_name: name, file = '' }) => {
      const content = Buffer.from(file, 'latin1');
      if (file_type !== 'stream' || !name) return refuse('upload', 234001, 'the type or the name is missing');
      if (content.length === 0) return refuse('upload', 234010, 'the file is empty');
      if (content.length > 30 * 1024 * 1024) return refuse('upload', 234006, 'the file is too big');
      const file_key = `file_v3_${resources.size}`;
      resources.set(file_key, { name, content });
      return { data: { file_key } };
    },

    'reaction.create': ({ id: ts = '', reaction_type = '{}' }) => {
      const message = tenant.find(ts);
      if (!message || message.deleted) return { code: 230110 };
      const name = JSON.parse(reaction_type).emoji_type;
      if (!reactions.some((known) => known.ts === ts)) reactions.push({ name, channel: message.channel, ts });
      return { data: { reaction_id: ts } };
    },
  };
}

export function readingMethods({ messages, resources, scopes, userScopes, find }: Tenant): Methods {
  const mayRead = ({ channel }: Stored): boolean => isDirect(channel) || scopes.has(ALL_GROUP_MESSAGES);

  return {
    'bot.info': () => ({ bot: { activate_status: 2, app_name: 'Threadlane', open_id: BOT_USER } }),

    'scope.list': () => {
      const granted = (names: Set<string>, scope_type: string) =>
        [...names].map((scope_name) => ({ scope_name, scope_type, grant_status: 1 }));
      return { data: { scopes: [...granted(scopes, 'tenant'), ...granted(userScopes, 'user')] } };
    },

    // Everyone and every group is named after its id: UALICE is alice, and CMAIN is main.
    'chat.get': ({ id = '' }) => ({ data: isDirect(id) ? { chat_mode: 'p2p' } : { name: id.slice(1).toLowerCase() } }),

    'user.get': ({ id = '' }) => {
      const name = scopes.has('contact:user.base:readonly') ? id.slice(1).toLowerCase() : undefined;
      return { data: { user: { open_id: id, name } } };
    },

    'message.get': (args) => {
      const message = find(args.id);
      if (!message) return { code: 230110 };
      return mayRead(message) ? { data: { items: [itemOf(message, args), ...forwardedIn(message, args)] } } : NO_SCOPE;
    },

    'message.list': (args) => {
      const { container_id_type, container_id, start_time = '0', end_time = 'Infinity', sort_type, page_token } = args;
      if (Number(args.page_size ?? 20) > 50) return { code: INVALID };
      // A chat lists the first message of a topic, and none of its replies.
      const isInChat = (message: Stored): boolean =>
        message.channel === container_id &&
        (!message.thread_id || messages.find((one) => one.thread_id === message.thread_id) === message) &&
        message.at >= Number(start_time) * 1000 &&
        message.at <= Number(end_time) * 1000;
      const all = messages.filter(container_id_type === 'chat' ? isInChat : (one) => one.thread_id === container_id);
      if (!all.every(mayRead)) return NO_SCOPE;
      if (sort_type === 'ByCreateTimeDesc') all.reverse();
      const end = Number(page_token ?? 0) + PAGE;
      const items = all.slice(end - PAGE, end).map((message) => itemOf(message, args));
      return { data: { items, has_more: end < all.length, page_token: String(end) } };
    },

    'resource.get': ({ id, key = '', type }) => {
      const isInMessage = find(id)?.content.includes(`"${type}_key":"${key}"`);
      return isInMessage ? { bytes: resources.get(key)?.content } : { code: 234003 };
    },
  };
}

/** A forward's messages come as one flat list, in which each names the message that holds it. */
function forwardedIn(upper: Stored, args: Args): object[] {
  return (upper.forwarded ?? []).flatMap(({ content, forwarded, ...rest }, at) => {
    const inner = {
      ...upper,
      ...rest,
      ts: `${upper.ts}_${at}`,
      content: JSON.stringify(content),
      mentions: [],
      forwarded,
    };
    return [{ ...itemOf(inner, args), upper_message_id: upper.ts }, ...forwardedIn(inner, args)];
  });
}

function itemOf(message: Stored, { card_msg_content_type, with_sender_name }: Args): object {
  const { user: id, appName, type, content, mentions, deleted = false } = message;
  const isHidden = type === 'interactive' && card_msg_content_type !== 'user_card_content';
  const stub = JSON.stringify({
    title: null,
    elements: [[{ tag: 'text', text: '请升级至最新版本客户端，以查看内容' }]],
  });
  return {
    ...positionOf(message),
    msg_type: type,
    deleted,
    sender: {
      id,
      ...(isApp(message) ? { id_type: 'app_id', sender_type: 'app' } : { id_type: 'open_id', sender_type: 'user' }),
      ...(with_sender_name === 'true' && { sender_name: appName ?? id }),
    },
    body: { content: deleted ? 'This message was recalled' : isHidden ? stub : content },
    mentions: mentions.map((mention) => ({ ...mention, id_type: 'open_id' })),
  };
}
