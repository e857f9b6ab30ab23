import type { Chat, Pace } from '../../../src/ports/chat.ts';
import type { PlatformServices } from '../../../src/ports/definitions.ts';
import { stayConnected } from '../shared/reconnect.ts';
import { unlessRefused } from '../shared/refusals.ts';
import { Api } from './api.ts';
import type { Credentials } from './credentials.ts';
import { linkTo, nameOf } from './directory.ts';
import { download } from './download.ts';
import { EditThrottle } from './edit-throttle.ts';
import { signInError } from './errors.ts';
import { identify, receivesAllGroupMessages } from './identity.ts';
import { createEventDispatcher } from './incoming.ts';
import { PHRASES } from './phrases.ts';
import { MessageReader } from './reader.ts';
import { connect } from './socket.ts';
import { ThreadIndex } from './thread-index.ts';
import { MessageWriter } from './writer.ts';

export type FeishuOptions = Credentials & PlatformServices;

/** A free tenant has 10,000 calls a month. At this pace a card that changes all the time has 45 edits in 30 minutes. */
const PACE: Pace = { editsPerMinute: 600, editGapMs: 3000, ageShare: 0.125, postGapMs: 500 };

/** Throws at once if the app id or the domain is malformed. */
export function createFeishuChat({ language, collections, log, ...credentials }: FeishuOptions): Chat {
  const api = new Api(credentials);
  const threads = new ThreadIndex(collections, log);
  const reader = new MessageReader(api, threads);
  const throttle = new EditThrottle();
  const phrases = PHRASES[language];
  const writer = new MessageWriter(api, threads, reader, throttle, phrases, log);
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
      const onUnaddressed = (): void => {
        hearsGroups = true;
      };
      const dispatcher = createEventDispatcher({
        inbox,
        threads,
        reader,
        throttle,
        phrases,
        log,
        botIds,
        onUnaddressed,
      });
      ({ closed } = await stayConnected({
        platform: 'Feishu',
        connect: () => connect(api, dispatcher, signal),
        toChatError: signInError,
        signal,
        log,
        onReconnected: () => inbox.reconnected?.(),
        onLost,
      }));
    },

    async stop(): Promise<void> {
      stopping.abort();
      await closed;
    },

    post: (thread, key, view) => writer.post(thread, key, view),
    edit: (_thread, messageId, view) => writer.edit(messageId, view),
    find: (thread, key) => writer.find(thread, key),
    attach: (thread, file) => writer.attach(thread, file),
    openThread: (channel, key, view) => writer.openThread(channel, key, view),
    link: async (thread) => linkTo(api, thread, (await threads.entryOf(thread)).topic),
    nameOf: (of) => unlessRefused(nameOf(api, of)),
    react: (_thread, messageId) => writer.react(messageId),
    history: (thread, range) => reader.history(thread, range, botIds),
    download: (file, maxBytes, signal) => download(api, file, maxBytes, signal),
    hearsReplies: (thread) => hearsGroups || threads.isDirect(thread),
  };
}
