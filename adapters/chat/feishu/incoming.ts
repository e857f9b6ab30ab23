import { randomUUID } from 'node:crypto';
import type { EventDispatcher, EventHandles } from '@larksuiteoapi/node-sdk';
import { MAIN_THREAD, type Thread } from '../../../src/model/thread.ts';
import type { Inbox } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import type { KeyedMutex } from '../../../src/util/keyed-mutex.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { isBlank, withQuoteInText } from '../shared/findings.ts';
import { mentionsBot, parseContent } from './content.ts';
import type { EditThrottle } from './edit-throttle.ts';
import type { Phrases } from './phrases.ts';
import type { MessageReader } from './reader.ts';
import { sdk, silentLogger } from './sdk.ts';
import { type ThreadIndex, threadOf } from './thread-index.ts';

interface IncomingDeps {
  inbox: Inbox;
  threads: ThreadIndex;
  reader: MessageReader;
  throttle: EditThrottle;
  /** Keeps each chat's messages in order while one of them is fetched. */
  chats: KeyedMutex;
  phrases: Phrases;
  log: Log;
  botIds: readonly string[];
  /** Called for a group message without a mention, which shows that the bot receives all of them. */
  onUnaddressed(): void;
}

type MessageEvent = Partial<Parameters<NonNullable<EventHandles['im.message.receive_v1']>>[0]>;

type RecallEvent = Parameters<NonNullable<EventHandles['im.message.recalled_v1']>>[0];

/** The SDK's `EventHandles` has no type for this callback. */
interface ClickEvent {
  event_id?: string;
  operator?: { open_id?: string };
  action?: { value?: { action?: unknown } };
  context?: { open_message_id?: string; open_chat_id?: string };
}

/** The response to a click is only a toast. A card in it would race with the outbox's edits. */
interface ClickResponse {
  toast?: { type: 'info' | 'warning' | 'error'; content: string };
}

/** Feishu allows 3 seconds for an acknowledgement, including the network round trip. */
const DEADLINE_MS = 2200;
const TIMED_OUT = new Error('it was not on record in time');
/** A new message's `update_time` can be slightly after its `create_time`, so only a clear gap marks an edit. */
const EDITED_AFTER_MS = 10_000;

/** Hands people's messages and clicks to the inbox. The SDK acknowledges each when its handler returns. */
export function createEventDispatcher(deps: IncomingDeps): EventDispatcher {
  const { inbox, throttle, phrases, log } = deps;
  const acknowledge = (work: Promise<void> | undefined): Promise<void> =>
    withinAckDeadline(Promise.resolve(work)).catch((error: unknown) => {
      log.warn({ error: messageOf(error) }, 'Asked Feishu to send a message again');
      throw error;
    });

  return new sdk.EventDispatcher({ logger: silentLogger }).register({
    'im.message.receive_v1': (event: MessageEvent) => acknowledge(receiveMessage(event, isEdit(event), deps)),

    'im.message.updated_v1': (event: MessageEvent) => acknowledge(receiveMessage(event, true, deps)),

    'im.message.recalled_v1': ({ chat_id: channel = '', message_id: id = '' }: RecallEvent) =>
      acknowledge(inbox.deleted?.({ platform: 'feishu', channel, id })),

    'card.action.trigger': (event: ClickEvent): Promise<ClickResponse> => {
      const answer = withinAckDeadline(receiveClick(event, deps)).then(
        (taken): ClickResponse => (taken ? { toast: { type: 'info', content: phrases.clickTaken } } : {}),
        (error: unknown): ClickResponse => {
          log.warn({ error: messageOf(error) }, 'Could not confirm a Feishu click');
          if (error === TIMED_OUT) return { toast: { type: 'warning', content: phrases.clickSlow } };
          return { toast: { type: 'error', content: phrases.clickFailed } };
        },
      );
      if (event.context?.open_message_id) throttle.holdUntilAnswered(event.context.open_message_id, answer);
      return answer;
    },
  });
}

function withinAckDeadline<T>(work: Promise<T>): Promise<T> {
  return withDeadline({ ms: DEADLINE_MS, late: TIMED_OUT }, (signal) => unlessAborted(work, signal));
}

function isEdit({ message }: MessageEvent): boolean {
  return Number(message?.update_time) - Number(message?.create_time) > EDITED_AFTER_MS;
}

async function receiveMessage({ sender, message }: MessageEvent, edited: boolean, deps: IncomingDeps): Promise<void> {
  const { inbox, threads, reader, chats, botIds, onUnaddressed } = deps;
  const person = sender?.sender_id?.open_id;
  if (!message?.message_id || !message.chat_id || !person || botIds.includes(person)) return;
  const { message_id: id, message_type: type, content, mentions } = message;
  const body = { id, type, content, mentions };
  const byPerson = sender.sender_type === 'user';
  const direct = message.chat_type === 'p2p';
  const mentioned = mentionsBot(body, botIds);
  const addressed = byPerson && (direct || mentioned);
  // An @all proves nothing, because Feishu may deliver it to a bot that receives only mentions.
  if (byPerson && !edited && !addressed && !content?.includes('@_')) onUnaddressed();

  // A forward cannot mention the bot, but may belong to the request that follows it.
  const whole = await chats.run(message.chat_id, () => withinAckDeadline(reader.withForwarded(body)));
  const read = parseContent(whole, botIds);
  if (isBlank(read) && !mentioned) return;
  const thread = await threads.resolve(message, { addressed, direct });
  const at = Number(message.create_time) || undefined;
  const place = { thread, id, at, ...((message.parent_id || thread.id !== id) && { isReply: true }) };

  if (!byPerson) {
    if (edited || !inbox.appMessage) return;
    const app = [person, (await reader.appIdOf(person, id)) ?? []].flat();
    return inbox.appMessage({ ...place, app, ...withQuoteInText(read) });
  }
  const heard = { ...place, person, addressed, ...(direct && { direct }), ...read };
  await (edited ? inbox.edited?.(heard) : inbox.message(heard));
}

/** Resolves with whether the click was on one of the bot's buttons. */
async function receiveClick(event: ClickEvent, { inbox, threads, reader }: IncomingDeps): Promise<boolean> {
  const { open_message_id: card, open_chat_id: chat } = event.context ?? {};
  const person = event.operator?.open_id;
  const action = event.action?.value?.action;
  if (!card || !chat || !person || typeof action !== 'string') return false;
  const thread = await threadOfCard(chat, card, threads, reader);
  await inbox.click({ thread, id: event.event_id ?? randomUUID(), person, action });
  return true;
}

async function threadOfCard(chat: string, card: string, threads: ThreadIndex, reader: MessageReader): Promise<Thread> {
  const known = await threads.lookUp(card);
  if (known) return threadOf(chat, known.thread);
  // The card is not in the index, because the response to its post was lost or has yet to arrive.
  const item = await reader.message(card);
  if (!item) throw new Error('its card is gone');
  if (!item.thread_id && item.parent_id) return threadOf(chat, item.parent_id);
  if (!item.parent_id && threads.isDirect(threadOf(chat, card))) return threadOf(chat, MAIN_THREAD);
  return threads.resolve(item, { addressed: false, direct: false });
}
