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
      const end = Number(cursor ?? 0) + PAGE;
      // A caller has to cope with the first message coming on every page, whatever the range.
      const page = [first, ...all.slice(end - PAGE, end)].map((message) => ({
        ...onWire(message),
        ...(include_all_metadata === 'true' && { metadata: message.metadata }),
      }));
      const more = end < all.length;
      return { messages: page, has_more: more, response_metadata: { next_cursor: more ? String(end) : '' } };
    },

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
  const uploads = new Map<string | undefined, { name: string; length: number; content?: string }>();
  return {
    'files.getUploadURLExternal': ({ filename, length }) => {
      if (!filename || !Number(length)) return { error: 'invalid_arguments' };
      const id = `F${uploads.size + 1}`;
      uploads.set(id, { name: filename, length: Number(length) });
      return { file_id: id, upload_url: `${origin}/upload?file=${id}` };
    },

    upload: ({ file, body = '' }) => {
      const upload = uploads.get(file);
      if (upload?.length === Buffer.byteLength(body)) upload.content = body;
      return {};
    },

    'files.completeUploadExternal': ({ files: listed = '[]', channel_id, thread_ts = '' }) => {
      const [{ id }] = JSON.parse(listed);
      const upload = uploads.get(id);
      if (upload?.content === undefined) return { error: 'file_not_found' };
      if (channel_id) files.push({ name: upload.name, content: upload.content, thread: thread_ts });
      return { files: [{ id }] };
    },
  };
}

function contentOf({ text = '', blocks = '[]' }: Args): Content {
  return { text, blocks: JSON.parse(blocks) };
}
