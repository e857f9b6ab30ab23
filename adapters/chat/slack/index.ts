import type { App } from '@slack/bolt';
import type { Language } from '../../../src/model/text.ts';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { View } from '../../../src/model/view.ts';
import type { Chat, Pace, Shown } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { remembered } from '../shared/names.ts';
import { unlessRefused } from '../shared/refusals.ts';
import { bytesToUpload } from '../shared/streams.ts';
import { createClient } from './client.ts';
import { linkTo, nameOf } from './directory.ts';
import { download } from './download.ts';
import { isContentRefused, slackCodeOf, toChatError, withChatErrors } from './errors.ts';
import { findByKey, METADATA_TYPE, readHistory } from './history.ts';
import { type Credentials, identify } from './identity.ts';
import { createApp } from './incoming.ts';
import { type BotIds, threadOf } from './messages.ts';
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
  const names = remembered((of) => withChatErrors(() => nameOf(client, of)));
  let botIds: BotIds = [];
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
        log.warn({ error: toChatError(error).message }, 'Slack refused a message; sending a simpler one');
        return showAs('simple');
      }),
    );
  }

  const post: Chat['post'] = (thread, key, view) =>
    show(view, (content) =>
      client.chat.postMessage({
        ...content,
        channel: thread.channel,
        thread_ts: parentOf(thread),
        metadata: { event_type: METADATA_TYPE, event_payload: { key } },
        parse: 'none',
        unfurl_links: false,
        unfurl_media: false,
      }),
    );

  return {
    platform: 'slack',
    pace: PACE,

    async start(inbox, onLost): Promise<void> {
      botIds = (await identify(client)).ids;
      const onReconnected = (): void => inbox.reconnected?.();
      const receiver = createReceiver({ appToken, apiUrl, log, signal: stopping.signal, onReconnected, onLost });
      app = createApp(receiver, { botIds, inbox, names });
      await app.start();
    },

    async stop(): Promise<void> {
      stopping.abort();
      await app?.stop();
    },

    post,

    async openThread(channel, key, view): Promise<Thread> {
      const { messageId } = await post(threadOf(channel, MAIN_THREAD), key, view);
      return threadOf(channel, messageId);
    },

    link: (thread) => unlessRefused(withChatErrors(() => linkTo(client, thread))),

    nameOf: names,

    edit: ({ channel }, ts, view) =>
      show(view, (content) => client.chat.update({ ...content, channel, ts, parse: 'none' })),

    find: (thread, key) => withChatErrors(() => findByKey(client, thread, key, botIds)),

    history: (thread, range) => withChatErrors(() => readHistory(client, thread, range, botIds)),

    download: (file, maxBytes, signal) => download({ client, dispatcher, botToken, apiUrl }, file, maxBytes, signal),

    attach: (thread, file) =>
      withChatErrors(async () => {
        const upload = { channel_id: thread.channel, filename: file.name, file: bytesToUpload(file) };
        const thread_ts = parentOf(thread);
        await client.filesUploadV2(thread_ts ? { ...upload, thread_ts } : upload);
      }),

    react: ({ channel }, timestamp) =>
      withChatErrors(async () => {
        await client.reactions.add({ channel, timestamp, name: 'eyes' }).catch((error: unknown) => {
          if (slackCodeOf(error) !== 'already_reacted') throw error;
        });
      }),
  };
}

function parentOf({ id }: Thread): string | undefined {
  return id === MAIN_THREAD ? undefined : id;
}
