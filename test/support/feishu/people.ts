import { randomUUID } from 'node:crypto';
import { buttonsIn } from './reading.ts';
import type { ClickAnswer, Sockets } from './sockets.ts';
import {
  ALL_GROUP_MESSAGES,
  APP_ID,
  BOT_USER,
  type Draft,
  type Forwarded,
  isApp,
  isDirect,
  OTHER_APPS_MESSAGES,
  positionOf,
  type Stored,
  TENANT,
  type Tenant,
} from './tenant.ts';

export interface Upload {
  name: string;
  content: string | Uint8Array;
}

export interface Where {
  user?: string;
  /** By its first letter, `D` is a direct chat, `T` a topic group and `F` a group that allows no topics. */
  channel?: string;
  /** Writes in the topic under this message, opening one if need be. It implies the channel. */
  thread?: string;
  /** Replies in the chat itself, quoting this message. It implies the channel. */
  quote?: string;
  /** The text is already in Feishu's wire form, with its placeholders and links. */
  raw?: boolean;
  /** Whom the placeholders from `@_user_2` on stand for. The first is the bot's. */
  mentions?: string[];
  /** Lines of rich text, which follow the text. */
  post?: object[][];
  /** Images become rich text. Feishu cannot put other files in a message, so each is sent before it, in its thread. */
  files?: Upload[];
  /** More fields for the event's `message`. */
  fields?: object;
  /** It is stored, but no event is sent, as when the app was away. `redeliver` still sends it. */
  undelivered?: boolean;
}

/** Another app's message: a card that says `text`, or the card given. */
export interface Alert {
  app?: string;
  text?: string;
  card?: object;
}

export interface Sent {
  channel: string;
  /** Its message id. */
  ts: string;
  thread: string;
  redeliver(): Promise<void>;
}

/** What people do in Feishu. Each call resolves once the app has acknowledged it, if the app may hear it. */
export interface People {
  mention(text: string, where?: Where): Promise<Sent>;
  say(text: string, where?: Where): Promise<Sent>;
  dm(text: string, where?: Where): Promise<Sent>;
  /** Sends a file or an image by itself. */
  share(file: Upload, where?: Where): Promise<Sent>;
  alert(alert: Alert, where?: Where): Promise<Sent>;
  /** Clicks a button that the card has now. `nth` counts from 0 among those with this label. */
  click(message: { ts: string }, label: string, who?: { user?: string; nth?: number }): Promise<ClickAnswer>;
  /** Sends an action whether or not the card still has its button, as a screen that is behind would. */
  press(message: { ts: string }, action: string, who?: { user?: string }): Promise<ClickAnswer>;
  /** Sends a message of any kind, with `content` as Feishu's docs give it. */
  send(type: string, content: object, where?: Where): Promise<Sent>;
  /** Forwards several messages as one. */
  forward(messages: Forwarded[], where?: Where): Promise<Sent>;
  /** Gives a text message new words, with a mention of the bot in front if `mention` is set. An `image` makes it rich text. */
  edit(message: { ts: string }, text: string, how?: { mention?: boolean; image?: Upload }): Promise<void>;
  /** Recalls a message, and tells the app. */
  recall(message: { ts: string }): Promise<void>;
  /** Recalls a message without telling the app. */
  deleteMessage(message: { ts: string }): void;
}

const ALICE = 'UALICE';
const MAIN = 'CMAIN';
const BOT_KEY = '@_user_1';
const BOT_MENTION = { key: BOT_KEY, id: BOT_USER, name: 'Threadlane' };

export function createPeople(tenant: Tenant, sockets: Sockets): People {
  function stored(ts: string): Stored {
    const message = tenant.find(ts);
    if (!message) throw new Error(`There is no message ${ts}`);
    return message;
  }

  function add(draft: Draft, { thread, quote, channel = MAIN }: Where): Stored {
    if (thread) return tenant.reply(stored(thread), true, draft);
    if (!quote) return tenant.start(channel, draft);
    const quoted = stored(quote);
    const message = tenant.reply(quoted, quoted.channel.startsWith('T'), draft);
    const involvesBot = tenant.messages.some(
      (one) => one !== message && one.thread === quoted.thread && (one.user === APP_ID || isForBot(one)),
    );
    if (!involvesBot && !message.thread_id) message.thread = message.ts;
    return message;
  }

  async function send(draft: Omit<Draft, 'user'>, where: Where): Promise<Sent> {
    const message = add({ user: where.user ?? ALICE, ...draft }, where);
    const event = eventOf(message, where.fields);
    const redeliver = (): Promise<void> => sockets.deliver(event);
    const scope = isApp(message) ? OTHER_APPS_MESSAGES : ALL_GROUP_MESSAGES;
    if (!where.undelivered && (isForBot(message) || tenant.scopes.has(scope))) await redeliver();
    return { channel: message.channel, ts: message.ts, thread: message.thread, redeliver };
  }

  function keep({ name, content }: Upload): string {
    const key = `${isImage({ name }) ? 'img' : 'file'}_v3_${tenant.resources.size}`;
    tenant.resources.set(key, { name, content: Buffer.from(content) });
    return key;
  }

  function share(file: Upload, where: Where = {}): Promise<Sent> {
    const body = isImage(file) ? { image_key: keep(file) } : { file_key: keep(file), file_name: file.name };
    return send({ type: isImage(file) ? 'image' : 'file', content: JSON.stringify(body) }, where);
  }

  async function write(text: string, place: Where, toBot = false): Promise<Sent> {
    const { files = [], post = [], raw } = place;
    let where = place;
    for (const file of files.filter((one) => !isImage(one))) {
      where = { ...where, thread: (await share(file, where)).thread };
    }
    const others = (place.mentions ?? []).map((id, at) => ({ key: `@_user_${at + 2}`, id, name: id }));
    const mentions = [...(toBot ? [BOT_MENTION] : []), ...others];
    const lines = [...post, ...files.filter(isImage).map((file) => [{ tag: 'img', image_key: keep(file) }])];
    if (lines.length === 0) {
      const content = JSON.stringify({ text: `${toBot ? `${BOT_KEY} ` : ''}${raw ? text : linked(text)}` });
      return send({ type: 'text', content, mentions }, where);
    }
    const at = toBot ? [{ tag: 'at', user_id: BOT_KEY, user_name: 'Threadlane' }] : [];
    const first = [...at, { tag: 'text', text: toBot ? ` ${text}` : text, style: [] }];
    return send({ type: 'post', content: JSON.stringify({ title: '', content: [first, ...lines] }), mentions }, where);
  }

  function interact({ ts, channel }: Stored, value: unknown, user = ALICE): Promise<ClickAnswer> {
    return sockets.interact({
      operator: { open_id: user, union_id: `on_${user}`, tenant_key: TENANT },
      token: `c-${randomUUID()}`,
      action: { tag: 'button', value },
      host: 'im_message',
      context: { open_message_id: ts, open_chat_id: channel },
    });
  }

  return {
    mention: (text, where = {}) => write(text, where, true),
    say: (text, where = {}) => write(text, where),
    dm: (text, where = {}) => write(text, { channel: `D${where.user ?? ALICE}`, ...where }),
    share,
    alert({ app = 'Alerts', text = '', card }, where = {}) {
      const content = JSON.stringify(
        card ?? { schema: '2.0', body: { elements: [{ tag: 'markdown', content: text }] } },
      );
      return send({ type: 'interactive', content, appName: app }, { user: 'cli_fedcba9876543210', ...where });
    },
    async click({ ts }, label, { user, nth = 0 } = {}) {
      const buttons = buttonsIn(JSON.parse(stored(ts).content));
      const button = buttons.filter(({ text }) => text?.content === label)[nth];
      const labels = buttons.map(({ text }) => text?.content).join(', ');
      if (!button) throw new Error(`No button "${label}" (nth ${nth}) among: ${labels}`);
      return interact(stored(ts), button.behaviors?.[0]?.value, user);
    },
    press: async ({ ts }, action, { user } = {}) => interact(stored(ts), { action }, user),
    send: (type, content, where = {}) => send({ type, content: JSON.stringify(content) }, where),
    forward: (forwarded, where = {}) =>
      send({ type: 'merge_forward', content: 'Merged and Forwarded Message', forwarded }, where),
    edit({ ts }, words, { mention, image } = {}) {
      const text = `${mention ? `${BOT_KEY} ` : ''}${linked(words)}`;
      const lines = image && [[{ tag: 'text', text }], [{ tag: 'img', image_key: keep(image) }]];
      const body = { type: lines ? 'post' : 'text', content: JSON.stringify(lines ? { content: lines } : { text }) };
      const message = Object.assign(stored(ts), body, { mentions: mention ? [BOT_MENTION] : [] });
      return sockets.deliver(eventOf(message, { update_time: String(Date.now()) }), 'im.message.updated_v1');
    },
    recall({ ts }) {
      const { channel } = Object.assign(stored(ts), { deleted: true });
      const event = { message_id: ts, chat_id: channel, recall_time: String(Date.now()), recall_type: 'message_owner' };
      return sockets.deliver(event, 'im.message.recalled_v1');
    },
    deleteMessage({ ts }) {
      stored(ts).deleted = true;
    },
  };
}

function isImage({ name }: Pick<Upload, 'name'>): boolean {
  return /\.(?:png|jpe?g|gif|webp)$/i.test(name);
}

function isForBot({ channel, mentions }: Stored): boolean {
  return isDirect(channel) || mentions.some(({ id }) => id === BOT_USER);
}

function eventOf(message: Stored, fields?: object): object {
  const { user, channel, type, content, mentions } = message;
  // An event names an app by its bot's open id. Only the API gives its app id.
  const open_id = user === APP_ID ? BOT_USER : user.replace(/^cli_/, 'ou_');
  return {
    sender: { sender_id: { open_id }, sender_type: isApp(message) ? 'bot' : 'user', tenant_key: TENANT },
    message: {
      ...positionOf(message),
      chat_type: isDirect(channel) ? 'p2p' : 'group',
      message_type: type,
      content,
      ...(mentions.length > 0 && { mentions: mentions.map(({ id, ...rest }) => ({ ...rest, id: { open_id: id } })) }),
      ...fields,
    },
  };
}

/** What Feishu makes of typed text: links out of URLs and of words that look like host names. */
function linked(text: string): string {
  return text
    .replace(/(?<=^|\s)https?:\/\/[^\s()[\]]+/g, '[$&]($&)')
    .replace(/(?<=^|\s)[\w-]+\.(?:com|py|sh)(?=$|\s)/g, '[$&](http://$&)');
}
