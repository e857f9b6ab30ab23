import type { App } from '@slack/bolt';
import type { Language } from '../../../src/model/text.ts';
import type { View } from '../../../src/model/view.ts';
import type { Chat, Pace, Shown } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { createClient } from './client.ts';
import { download } from './download.ts';
import { isContentRefused, slackCodeOf, withChatErrors } from './errors.ts';
import { findByKey, METADATA_TYPE, readHistory } from './history.ts';
import { type Credentials, identify } from './identity.ts';
import { createApp } from './incoming.ts';
import { createDispatcher } from './proxy.ts';
import { type Content, render } from './render/index.ts';
import { createReceiver } from './socket.ts';

export interface SlackOptions extends Credentials {
  /** The language of the phrases that the adapter adds to a view. */
  language?: Language;
  log: Log;
}

const PACE: Pace = { editsPerMinute: 50, editGapMs: 1500, postGapMs: 1000 };

export function createSlackChat({ botToken, appToken, apiUrl, language, log }: SlackOptions): Chat {
  const dispatcher = createDispatcher();
  const client = createClient(botToken, apiUrl, dispatcher);
  const stopping = new AbortController();
  let botUser: string | undefined;
  let app: App | undefined;

  /** Slack's size limit is undocumented, so content that it refuses is sent once more in the simple form. */
  function show(view: View, send: (content: Content) => Promise<{ ts?: string }>): Promise<Shown> {
    const showAs = async (form: 'full' | 'simple'): Promise<Shown> => {
      const { shortened, ...content } = render(view, form, language);
      const { ts = '' } = await send(content);
      return { messageId: ts, shortened };
    };
    return withChatErrors(() =>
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
      botUser = (await identify(client)).user;
      const onReconnected = (): void => inbox.reconnected?.();
      const receiver = createReceiver({ appToken, apiUrl, log, signal: stopping.signal, onReconnected, onLost });
      app = createApp(receiver, botUser, inbox);
      await app.start();
    },

    async stop(): Promise<void> {
      stopping.abort();
      await app?.stop();
    },

    post: (thread, key, view) =>
      show(view, (content) =>
        client.chat.postMessage({
          ...content,
          channel: thread.channel,
          thread_ts: thread.id,
          metadata: { event_type: METADATA_TYPE, event_payload: { key } },
          parse: 'none',
          unfurl_links: false,
          unfurl_media: false,
        }),
      ),

    edit: ({ channel }, ts, view) =>
      show(view, (content) => client.chat.update({ ...content, channel, ts, parse: 'none' })),

    find: (thread, key) => withChatErrors(() => findByKey(client, thread, key, botUser)),

    history: (thread, range) => withChatErrors(() => readHistory(client, thread, range, botUser)),

    download: (file, maxBytes, signal) => download({ client, dispatcher, botToken, apiUrl }, file, maxBytes, signal),

    attach: ({ channel, id }, { name, content }) =>
      withChatErrors(async () => {
        // Slack rejects an empty file.
        const file = Buffer.from(content || '\n');
        await client.filesUploadV2({ channel_id: channel, thread_ts: id, filename: name, file });
      }),

    react: ({ channel }, timestamp) =>
      withChatErrors(async () => {
        await client.reactions.add({ channel, timestamp, name: 'eyes' }).catch((error: unknown) => {
          if (slackCodeOf(error) !== 'already_reacted') throw error;
        });
      }),
  };
}
