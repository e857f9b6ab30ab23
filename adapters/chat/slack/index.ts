import type { WebClient } from '@slack/web-api';
import type { Thread } from '../../../src/model/thread.ts';
import type { View } from '../../../src/model/view.ts';
import type { Chat, Pace, Shown } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/host.ts';
import { createClient } from './client.ts';
import { attempt, isContentRefused, slackCodeOf, tokenError } from './errors.ts';
import { receive } from './incoming.ts';
import { type Content, render } from './render/index.ts';
import { stayConnected } from './socket.ts';

export interface SlackOptions {
  botToken: string;
  appToken: string;
  apiUrl: string;
  log: Log;
}

const PACE: Pace = { editsPerMinute: 50, editGapMs: 1500, postGapMs: 1000 };
const TAG = 'threadlane_message';

export function createSlackChat({ botToken, appToken, apiUrl, log }: SlackOptions): Chat {
  const client = createClient(botToken, apiUrl);
  const stopping = new AbortController();
  let botUser: string | undefined;
  let disconnected: Promise<void> | undefined;

  /** Slack's real size limit is not documented, so content that it refuses is offered once more, at its simplest. */
  function show(view: View, send: (content: Content) => Promise<{ ts?: string }>): Promise<Shown> {
    const showAs = async (form: 'full' | 'simple'): Promise<Shown> => {
      const { shortened, ...content } = render(view, form);
      const { ts = '' } = await send(content);
      return { messageId: ts, shortened };
    };
    return attempt(() =>
      showAs('full').catch((error: unknown) => {
        if (!isContentRefused(error)) throw error;
        log.warn({ error: slackCodeOf(error) }, 'Slack refused a message; sending a simpler one');
        return showAs('simple');
      }),
    );
  }

  return {
    platform: 'slack',
    pace: PACE,

    async start(inbox, onLost): Promise<void> {
      const self = await identify(client);
      botUser = self;
      ({ disconnected } = await stayConnected({
        appToken,
        apiUrl,
        log,
        signal: stopping.signal,
        receive: (payload) => receive(payload, self, inbox),
        onLost,
      }));
    },

    async stop(): Promise<void> {
      stopping.abort();
      await disconnected;
    },

    post: (thread, key, view) =>
      show(view, (content) =>
        client.chat.postMessage({
          ...content,
          channel: thread.channel,
          thread_ts: thread.id,
          metadata: { event_type: TAG, event_payload: { key } },
          parse: 'none',
          unfurl_links: false,
          unfurl_media: false,
        }),
      ),

    edit: ({ channel }, ts, view) =>
      show(view, (content) => client.chat.update({ ...content, channel, ts, parse: 'none' })),

    find: (thread, key) => attempt(() => findTagged(client, thread, key, botUser)),

    attach: ({ channel, id }, { name, content }) =>
      attempt(async () => {
        // Slack takes no empty file.
        const file = Buffer.from(content || '\n');
        await client.filesUploadV2({ channel_id: channel, thread_ts: id, filename: name, file });
      }),

    react: ({ channel }, timestamp) =>
      attempt(async () => {
        await client.reactions.add({ channel, timestamp, name: 'eyes' }).catch((error: unknown) => {
          if (slackCodeOf(error) !== 'already_reacted') throw error;
        });
      }),
  };
}

/** The bot's own user id. */
async function identify(client: WebClient): Promise<string> {
  const { user_id, bot_id } = await client.auth.test().catch((error: unknown) => {
    throw tokenError('botToken', error);
  });
  if (!user_id || !bot_id) throw new Error('slack.botToken is not a bot token. Use the one that starts with xoxb-.');
  return user_id;
}

async function findTagged(
  client: WebClient,
  thread: Thread,
  key: string,
  author?: string,
): Promise<string | undefined> {
  const query = { channel: thread.channel, ts: thread.id, include_all_metadata: true, limit: 200 };
  let cursor: string | undefined;
  do {
    const { messages = [], response_metadata } = await client.conversations.replies({ ...query, cursor });
    for (const { user, metadata, ts } of messages) {
      const payload: { key?: string } | undefined = metadata?.event_payload;
      // Any app can write any tag.
      if (user === author && metadata?.event_type === TAG && payload?.key === key) return ts;
    }
    cursor = response_metadata?.next_cursor;
  } while (cursor);
  return undefined;
}
