import { breachOf, type Meter, meter } from './limits.ts';
import type { Sockets } from './sockets.ts';
import { BOT_ID, BOT_USER, type Content, onWire, placeOf, type Stored, TEAM, type Workspace } from './workspace.ts';

export type Args = Record<string, string>;
export type Answer = { error?: string; retryAfter?: number; [field: string]: unknown };
export type Methods = Record<string, (args: Args) => Answer>;

export interface Rates {
  editsPerMinute?: number;
  /** In one channel. The default is one a second with room for a burst. */
  postsPerTenSeconds?: number;
}

/** Slack may return fewer than was asked for. A small page makes callers follow the cursor. */
const PAGE = 15;

export function messageMethods(workspace: Workspace, sockets: Sockets, rates: Rates): Methods {
  const { messages, reactions, violations } = workspace;
  const edits = meter(rates.editsPerMinute ?? 50, 60_000);
  const posts = new Map<string, Meter>();

  const find = (channel?: string, ts?: string): Stored | undefined =>
    messages.find((message) => message.channel === channel && message.ts === ts);

  function refusal(call: 'post' | 'edit', content: Content, rate: Meter): Answer | undefined {
    const retryAfter = rate();
    const breach = retryAfter ? { error: 'ratelimited', why: 'too many calls' } : breachOf(content, call);
    if (breach) violations.push(`${call}: ${breach.error}: ${breach.why}`);
    return breach && { error: breach.error, retryAfter };
  }

  return {
    'auth.test': () => ({ team_id: TEAM, user: 'threadlane', user_id: BOT_USER, bot_id: BOT_ID }),

    'chat.postMessage': (args) => {
      const { channel, thread_ts, metadata } = args;
      if (!channel) return { error: 'channel_not_found' };
      if (thread_ts && !/^\d+\.\d+$/.test(thread_ts)) return { error: 'invalid_thread_ts' };
      const rate = posts.get(channel) ?? meter(rates.postsPerTenSeconds ?? 20, 10_000);
      posts.set(channel, rate);
      const content = contentOf(args);
      const refused = refusal('post', content, rate);
      if (refused) return refused;

      const ts = workspace.nextTs();
      const message: Stored = { ...content, channel, ts, thread: thread_ts ?? ts, user: BOT_USER, earlier: [] };
      if (metadata) message.metadata = JSON.parse(metadata);
      messages.push(message);
      sockets.echo({ ...onWire(message), ...placeOf(channel) });
      return { channel, ts, message: onWire(message) };
    },

    'chat.update': (args) => {
      const message = find(args.channel, args.ts);
      if (!message) return { error: 'message_not_found' };
      if (message.user !== BOT_USER) return { error: 'cant_update_message' };
      const content = contentOf(args);
      const refused = refusal('edit', content, edits);
      if (refused) return refused;

      message.earlier.push({ text: message.text, blocks: message.blocks });
      Object.assign(message, content);
      const change = { type: 'message', subtype: 'message_changed', ts: workspace.nextTs(), message: onWire(message) };
      sockets.echo({ ...change, ...placeOf(message.channel) });
      return { channel: message.channel, ts: message.ts, text: message.text, message: onWire(message) };
    },

    'conversations.replies': ({ channel, ts, cursor, latest = 'Infinity', include_all_metadata }) => {
      const [first, ...replies] = messages.filter((message) => message.channel === channel && message.thread === ts);
      if (!first) return { error: 'thread_not_found' };
      const all = replies.filter((message) => Number(message.ts) < Number(latest));
      // A caller has to cope with the first message coming on every page, whatever the range.
      return pageOf([first], all, { cursor, include_all_metadata });
    },

    'conversations.history': ({ channel, cursor, latest = 'Infinity', include_all_metadata }) => {
      const all = messages
        .filter(
          ({ ts, ...message }) => message.channel === channel && message.thread === ts && Number(ts) < Number(latest),
        )
        .reverse();
      return pageOf([], all, { cursor, include_all_metadata });
    },

    'chat.getPermalink': ({ channel, message_ts: ts = '' }) =>
      find(channel, ts)
        ? { channel, permalink: `https://standin.slack.com/archives/${channel}/p${ts.replace('.', '')}` }
        : { error: 'message_not_found' },

    // Everyone and every channel is named after its id: UALICE is alice, and CMAIN is main.
    'users.info': ({ user: id = '' }) => ({ user: { id, profile: { display_name: id.slice(1).toLowerCase() } } }),

    'conversations.info': ({ channel: id = '' }) => ({
      channel: id.startsWith('D') ? { id, is_im: true } : { id, name: id.slice(1).toLowerCase() },
    }),

    'reactions.add': ({ channel = '', timestamp: ts = '', name = '' }) => {
      if (!find(channel, ts)) return { error: 'message_not_found' };
      if (reactions.some((known) => known.ts === ts && known.name === name)) return { error: 'already_reacted' };
      reactions.push({ name, channel, ts });
      return {};
    },
  };
}

/** An upload takes three calls: ask for a URL, send the bytes there, then share the file. */
export function fileMethods({ files }: Workspace, origin: string): Methods {
  const uploads = new Map<string | undefined, { name: string; length: number; bytes?: Buffer }>();
  return {
    'files.getUploadURLExternal': ({ filename, length }) => {
      if (!filename || !Number(length)) return { error: 'invalid_arguments' };
      const id = `F${uploads.size + 1}`;
      uploads.set(id, { name: filename, length: Number(length) });
      return { file_id: id, upload_url: `${origin}/upload?file=${id}` };
    },

    upload: ({ file, body = '' }) => {
      const upload = uploads.get(file);
      if (upload?.length === body.length) upload.bytes = Buffer.from(body, 'latin1');
      return {};
    },

    'files.completeUploadExternal': ({ files: listed = '[]', channel_id, thread_ts }) => {
      const [{ id }] = JSON.parse(listed);
      const upload = uploads.get(id);
      if (!upload?.bytes) return { error: 'file_not_found' };
      const { name, bytes } = upload;
      if (channel_id) files.push({ name, content: String(bytes), bytes, thread: thread_ts ?? channel_id });
      return { files: [{ id }] };
    },
  };
}

function contentOf({ text = '', blocks = '[]' }: Args): Content {
  return { text, blocks: JSON.parse(blocks) };
}

function pageOf(always: Stored[], all: Stored[], { cursor, include_all_metadata }: Partial<Args>): Answer {
  const end = Number(cursor ?? 0) + PAGE;
  const page = [...always, ...all.slice(end - PAGE, end)].map((message) => ({
    ...onWire(message),
    ...(include_all_metadata === 'true' && { metadata: message.metadata }),
  }));
  const more = end < all.length;
  return { messages: page, has_more: more, response_metadata: { next_cursor: more ? String(end) : '' } };
}
