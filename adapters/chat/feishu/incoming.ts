import { randomUUID } from 'node:crypto';
import type { EventDispatcher, EventHandles } from '@larksuiteoapi/node-sdk';
import type { Thread } from '../../../src/model/thread.ts';
import type { Inbox } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { parseContent } from './content.ts';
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
  phrases: Phrases;
  log: Log;
  botIds: readonly string[];
  /** Called for a group message without a mention, which shows that the bot receives all of them. */
  onUnaddressed(): void;
}

type MessageEvent = Partial<Parameters<NonNullable<EventHandles['im.message.receive_v1']>>[0]>;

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
  const { throttle, phrases, log } = deps;
  return new sdk.EventDispatcher({ logger: silentLogger }).register({
    'im.message.receive_v1': (event: MessageEvent): Promise<void> =>
      withinAckDeadline(receiveMessage(event, deps)).catch((error: unknown) => {
        log.warn({ error: messageOf(error) }, 'Asked Feishu to send a message again');
        throw error;
      }),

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

async function receiveMessage({ sender, message }: MessageEvent, deps: IncomingDeps): Promise<void> {
  const { inbox, threads, botIds, onUnaddressed } = deps;
  const person = sender?.sender_id?.open_id;
  if (!message?.message_id || !message.chat_id || !person) return;
  if (sender.sender_type !== 'user' || botIds.includes(person)) return;
  const { message_id: id, message_type: type, content, mentions } = message;
  const at = Number(message.create_time) || undefined;
  if (at && Number(message.update_time) - at > EDITED_AFTER_MS) return;

  const { text, files, mentionsBot } = parseContent({ id, type, content, mentions }, botIds);
  const direct = message.chat_type === 'p2p';
  const addressed = direct || mentionsBot;
  // An @all proves nothing, because Feishu may deliver it to a bot that receives only mentions.
  if (!addressed && !content?.includes('@_')) onUnaddressed();
  // Ignore a message with no request in it, such as a sticker.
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
  return threads.resolve(item, { addressed: false, direct: false });
}
