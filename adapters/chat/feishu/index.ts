import type { Language } from '../../../src/model/text.ts';
import type { Chat, Pace } from '../../../src/ports/chat.ts';
import type { Collections } from '../../../src/ports/collections.ts';
import type { Log } from '../../../src/ports/log.ts';
import { Api } from './api.ts';
import { download } from './download.ts';
import { EditThrottle } from './edit-throttle.ts';
import { identify, receivesAllGroupMessages } from './identity.ts';
import { createEventDispatcher } from './incoming.ts';
import { PHRASES } from './phrases.ts';
import { MessageReader } from './reader.ts';
import { stayConnected } from './socket.ts';
import { ThreadIndex } from './thread-index.ts';
import type { Credentials } from './transport.ts';
import { MessageWriter } from './writer.ts';

export interface FeishuOptions extends Credentials {
  language: Language;
  collections: Collections;
  log: Log;
}

/** A free tenant has 10,000 calls a month. At this pace a card that changes all the time has 45 edits in 30 minutes. */
const PACE: Pace = { editsPerMinute: 600, editGapMs: 3000, ageShare: 0.125, postGapMs: 500 };

/** Throws at once if the app id or the domain is malformed. */
export function createFeishuChat({ language, collections, log, ...credentials }: FeishuOptions): Chat {
  const api = new Api(credentials);
  const threads = new ThreadIndex(collections, log);
  const reader = new MessageReader(api, threads);
  const shared = { api, threads, reader, throttle: new EditThrottle(), phrases: PHRASES[language], log };
  const writer = new MessageWriter(shared);
  const stopping = new AbortController();
  let botIds: readonly string[] = [api.appId];
  let hearsGroups = false;
  let closed: Promise<void> | undefined;

  return {
    platform: 'feishu',
    pace: PACE,

    async start(inbox, onLost): Promise<void> {
      const { signal } = stopping;
      botIds = (await identify(api, signal)).ids;
      hearsGroups = await receivesAllGroupMessages(api, signal);
      const onUnaddressedMessage = (): void => {
        hearsGroups = true;
      };
      const dispatcher = createEventDispatcher({ ...shared, inbox, botIds, onUnaddressedMessage });
      const onReconnected = (): void => inbox.reconnected?.();
      ({ closed } = await stayConnected({ api, dispatcher, log, signal, onReconnected, onLost }));
    },

    async stop(): Promise<void> {
      stopping.abort();
      await closed;
    },

    post: (thread, key, view) => writer.post(thread, key, view),
    edit: (_thread, messageId, view) => writer.edit(messageId, view),
    find: (thread, key) => writer.find(thread, key),
    attach: (thread, file) => writer.attach(thread, file),
    react: (_thread, messageId) => writer.react(messageId),
    history: (thread, range) => reader.history(thread, range, botIds),
    download: (file, maxBytes, signal) => download(api, file, maxBytes, signal),
    hearsReplies: (thread) => hearsGroups || threads.isDirect(thread),
  };
}

/** Tests the credentials. It opens no socket, which would take a share of a running bot's events. */
export async function checkFeishu(credentials: Credentials & Partial<FeishuOptions>): Promise<{ botName?: string }> {
  return { botName: (await identify(new Api(credentials))).name };
}
