import type { Thread } from '../../../src/model/thread.ts';
import { type Chat, ChatError, type Pace } from '../../../src/ports/chat.ts';
import type { PlatformServices } from '../../../src/ports/definitions.ts';
import { KeyedMutex } from '../../../src/util/keyed-mutex.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { remembered } from '../shared/names.ts';
import { stayConnected } from '../shared/reconnect.ts';
import { Api } from './api.ts';
import { FREE_CALLS_PER_MONTH, type Section } from './credentials.ts';
import { linkTo, nameOf } from './directory.ts';
import { download } from './download.ts';
import { EditThrottle } from './edit-throttle.ts';
import { hasCode, NO_SCOPE, signInError } from './errors.ts';
import { identify, receivesAllGroupMessages } from './identity.ts';
import { createEventDispatcher } from './incoming.ts';
import { PHRASES } from './phrases.ts';
import { MessageReader } from './reader.ts';
import { connect } from './socket.ts';
import { ThreadIndex } from './thread-index.ts';
import { MessageWriter } from './writer.ts';

export type FeishuOptions = Section & PlatformServices;

/** On the free plan, a card that changes all the time has 45 edits in 30 minutes. A larger quota buys more of them. */
function paceFor(callsPerMonth: number | 'unlimited'): Pace {
  const ageShare = callsPerMonth === 'unlimited' ? 0 : (0.125 * FREE_CALLS_PER_MONTH) / callsPerMonth;
  // A chat takes five posts a second. The burst leaves room for one that opens a thread, or that came just before a restart.
  return { editsPerMinute: 600, editGapMs: 3000, ageShare, postGapMs: 500, postBurst: 2 };
}

/** Throws at once if the app id or the domain is malformed. */
export function createFeishuChat({
  language,
  collections,
  log,
  callsPerMonth = FREE_CALLS_PER_MONTH,
  ...credentials
}: FeishuOptions): Chat {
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

  const hearsReplies = (thread: Thread): boolean => hearsGroups || threads.isDirect(thread);

  return {
    platform: 'feishu',
    pace: paceFor(callsPerMonth),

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
        chats: new KeyedMutex(),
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
    nameOf: remembered((of) => nameOf(api, of)),
    react: (_thread, messageId) => writer.react(messageId),
    history: (thread, range) =>
      reader.history(thread, range, botIds).catch((error: unknown) => {
        if (hearsReplies(thread) || !hasCode(error, NO_SCOPE)) throw error;
        throw new ChatError(
          'unauthorised',
          `In a group that takes the scope im:message.group_msg. ${messageOf(error)}`,
        );
      }),
    download: (file, maxBytes, signal) => download(api, file, maxBytes, signal),
    hearsReplies,
  };
}
