export const APP_ID = 'cli_0123456789abcdef';
export const APP_SECRET = 'stand-in-app-secret-0a1b2c3d';
export const BOT_USER = 'ou_bot';
export const TENANT = 'standin';

export const ALL_GROUP_MESSAGES = 'im:message.group_msg';
export const OTHER_APPS_MESSAGES = 'im:message.group_msg.include_bot:read';

/** What docs/feishu.md tells the operator to grant. */
const SCOPES = [
  'im:message:send_as_bot',
  'im:message.group_at_msg:readonly',
  'im:message.p2p_msg:readonly',
  'im:message:readonly',
  'im:resource',
  'im:message.reactions:write_only',
  ALL_GROUP_MESSAGES,
  OTHER_APPS_MESSAGES,
  'im:chat:read',
  'contact:contact.base:readonly',
  'contact:user.base:readonly',
];

export interface Stored {
  /** Its message id. */
  ts: string;
  channel: string;
  /** The `ts` of the message that began the conversation, as people would see it. It is never sent. */
  thread: string;
  /** A person's open id, or an app's id. */
  user: string;
  appName?: string;
  at: number;
  type: string;
  content: string;
  mentions: { key: string; id: string; name: string }[];
  root_id?: string;
  parent_id?: string;
  thread_id?: string;
  deleted?: boolean;
  /** The messages inside a `merge_forward`. */
  forwarded?: Forwarded[];
  /** The `content` of each earlier version. */
  earlier: string[];
}

export interface Forwarded extends Pick<Stored, 'user' | 'type' | 'forwarded'> {
  content: object;
}

export type Draft = Pick<Stored, 'user' | 'type' | 'content'> & Partial<Stored>;

/** Everything that the stand-in remembers. */
export interface Tenant {
  messages: Stored[];
  /** What people and the app have uploaded, by key. */
  resources: Map<string, { name: string; content: Buffer }>;
  /** What the app has posted. A file that is in no thread has its chat there. */
  files: { name: string; content: string; bytes: Buffer; thread: string }[];
  reactions: { name: string; channel: string; ts: string }[];
  /** Every HTTP call, refused ones included. */
  calls: { method: string; args: Record<string, string> }[];
  /** Each limit that a call or an answer broke. An injected fault is not one. */
  violations: string[];
  /** The app's scopes, which a test may change. */
  scopes: Set<string>;
  /** Those that it has only for acting as a user, which are of no use to a bot. */
  userScopes: Set<string>;
  find(ts: string | undefined): Stored | undefined;
  /** Adds a message to a chat, in no thread. In a topic group that begins a topic. */
  start(channel: string, draft: Draft): Stored;
  /** Adds a quote, or a reply in the target's topic, which it opens if need be. */
  reply(target: Stored, inTopic: boolean, draft: Draft): Stored;
}

export function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}

export function createTenant(): Tenant {
  const messages: Stored[] = [];
  let at = 0;

  function add(channel: string, draft: Draft): Stored {
    at = Math.max(at + 1, Date.now());
    const ts = `om_${at.toString(16)}`;
    const message = { ts, channel, thread: ts, at, mentions: [], earlier: [], ...draft };
    messages.push(message);
    return message;
  }

  return {
    messages,
    resources: new Map(),
    files: [],
    reactions: [],
    calls: [],
    violations: [],
    scopes: new Set(SCOPES),
    userScopes: new Set(),
    find: (ts) => messages.find((message) => message.ts === ts),
    start(channel, draft) {
      const message = add(channel, draft);
      if (channel.startsWith('T')) message.thread_id = `omt_${message.ts.slice(3)}`;
      return message;
    },
    reply(target, inTopic, draft) {
      const { channel, thread, ts, root_id = ts } = target;
      if (!inTopic) return add(channel, { thread, root_id, parent_id: ts, ...draft });
      target.thread_id ??= `omt_${ts.slice(3)}`;
      const first = messages.find((message) => message.thread_id === target.thread_id) ?? target;
      return add(channel, { thread, root_id: first.ts, parent_id: first.ts, thread_id: target.thread_id, ...draft });
    },
  };
}

export function isApp({ user }: Stored): boolean {
  return user.startsWith('cli_');
}

/** The fields that events and the API share. */
export function positionOf({ ts, channel, at, root_id, parent_id, thread_id }: Stored): object {
  const create_time = String(at);
  return { message_id: ts, chat_id: channel, root_id, parent_id, thread_id, create_time, update_time: create_time };
}
