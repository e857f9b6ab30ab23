import { randomUUID } from 'node:crypto';
import type { EventDispatcher } from '@larksuiteoapi/node-sdk';
import type { Thread } from '../../../src/model/thread.ts';
import type { Inbox } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { type MessageBody, parseContent } from './content.ts';
import type { EditThrottle } from './edit-throttle.ts';
import type { Phrases } from './phrases.ts';
import type { MessageReader } from './reader.ts';
import { sdk, silentLogger } from './sdk.ts';
import { type Position, type ThreadIndex, threadOf } from './thread-index.ts';

interface Context {
  inbox: Inbox;
  botIds: readonly string[];
  threads: ThreadIndex;
  reader: MessageReader;
  throttle: EditThrottle;
  phrases: Phrases;
  log: Log;
  /** A group's message has come although it does not mention the bot. */
  onUnaddressedMessage(): void;
}

interface MessageEvent {
  sender?: { sender_type?: string; sender_id?: { open_id?: string } };
  message?: Position & {
    chat_type: string;
    create_time: string;
    update_time?: string;
    message_type: string;
    content: string;
    mentions?: MessageBody['mentions'];
  };
}

interface ClickEvent {
  event_id?: string;
  operator?: { open_id?: string };
  action?: { value?: { action?: unknown } };
  context?: { open_message_id?: string; open_chat_id?: string };
}

/** A card in the answer would race the outbox's edits, so a toast is all that a click gets. */
interface ClickResponse {
  toast?: { type: 'info' | 'warning' | 'error'; content: string };
}

/** Feishu allows 3 seconds, the way there and back included. */
const DEADLINE_MS = 2200;
const TIMED_OUT = new Error('it was not on record in time');
/** A new message's two times can differ a little, so only a clear gap marks an edit. */
const EDITED_AFTER_MS = 10_000;

/** Hands people's messages and clicks to the inbox. The SDK acknowledges each when its handler returns. */
export function createEventDispatcher(context: Context): EventDispatcher {
  const { log, phrases, throttle } = context;
  return new sdk.EventDispatcher({ logger: silentLogger }).register({
    'im.message.receive_v1': (event: MessageEvent): Promise<void> =>
      withinAckDeadline(receiveMessage(event, context)).catch((error: unknown) => {
        log.warn({ error: messageOf(error) }, 'Asked Feishu to send a message again');
        throw error;
      }),

    'card.action.trigger': (event: ClickEvent): Promise<ClickResponse> => {
      const answer = withinAckDeadline(receiveClick(event, context)).catch((error: unknown): ClickResponse => {
        log.warn({ error: messageOf(error) }, 'Could not confirm a Feishu click');
        if (error === TIMED_OUT) return { toast: { type: 'warning', content: phrases.clickSlow } };
        return { toast: { type: 'error', content: phrases.clickFailed } };
      });
      throttle.holdUntilAnswered(event.context?.open_message_id ?? '', answer);
      return answer;
    },
  });
}

function withinAckDeadline<T>(work: Promise<T>): Promise<T> {
  return withDeadline({ ms: DEADLINE_MS, late: TIMED_OUT }, (signal) => unlessAborted(work, signal));
}

async function receiveMessage({ sender, message }: MessageEvent, context: Context): Promise<void> {
  const { inbox, botIds, threads } = context;
  const person = sender?.sender_id?.open_id;
  if (!message?.message_id || !message.chat_id || !person) return;
  if (sender.sender_type !== 'user' || botIds.includes(person)) return;
  const { message_id: id, message_type: type, content, mentions } = message;
  const at = Number(message.create_time) || undefined;
  if (at && Number(message.update_time) - at > EDITED_AFTER_MS) return;

  const { text, files, mentionsBot } = parseContent({ id, type, content, mentions }, botIds);
  const direct = message.chat_type === 'p2p';
  const addressed = direct || mentionsBot;
  // Feishu may deliver an @all to a bot that hears only mentions.
  if (!addressed && !content?.includes('@_')) context.onUnaddressedMessage();
  // A sticker, say, asks for nothing.
  if (!text && files.length === 0 && !mentionsBot) return;

  const thread = await threads.resolve(message, { addressed, direct });
  await inbox.message({
    thread,
    id,
    person,
    text,
    addressed,
    at,
    ...(direct && { direct }),
    ...((message.parent_id || thread.id !== id) && { isReply: true }),
    ...(files.length > 0 && { files }),
  });
}

async function receiveClick(event: ClickEvent, context: Context): Promise<ClickResponse> {
  const { open_message_id: card, open_chat_id: chat } = event.context ?? {};
  const person = event.operator?.open_id;
  const action = event.action?.value?.action;
  if (!card || !chat || !person || typeof action !== 'string') return {};
  const thread = await threadOfCard(chat, card, context);
  await context.inbox.click({ thread, id: event.event_id ?? randomUUID(), person, action });
  return { toast: { type: 'info', content: context.phrases.clickTaken } };
}

async function threadOfCard(chat: string, card: string, { threads, reader }: Context): Promise<Thread> {
  const known = await threads.lookUp(card);
  if (known) return threadOf(chat, known.thread);
  // The answer to its post was lost, or has yet to arrive.
  const item = await reader.message(card);
  if (!item) throw new Error('its card is gone');
  if (!item.thread_id && item.parent_id) return threadOf(chat, item.parent_id);
  return threads.resolve(item, { addressed: false, direct: false });
}
