import { createHash } from 'node:crypto';
import type { Outbox } from '../../board/outbox/outbox.ts';
import type { Actor } from '../../model/request.ts';
import { dayOf } from '../../model/spend.ts';
import { code, mention, say } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { textView } from '../../model/view.ts';
import type { Click, Deleted, Inbox, Message } from '../../ports/chat.ts';
import type { Collections } from '../../ports/collections.ts';
import type { Log } from '../../ports/log.ts';
import { actorOf } from '../../settings/access.ts';
import type { Settings } from '../../settings/config.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { type Command, commandIn, mayCaption, parseAction } from '../grammar/command.ts';
import { recordCancel } from './early-cancel.ts';
import { clearUnrun, isDeleted, isUnrun, markDeleted, markUnrun } from './marks.ts';
import { SEEN_KEPT_MS, type SeenInputs } from './seen.ts';
import { isSentAlone, receiptFor, SentAlone } from './sent-alone.ts';

/** A message or a click. `key` is the same each time that the platform delivers it. */
export type Arrival = (Message | Click) & {
  key: string;
  command: Command | undefined;
  /** For a message that comes by an edit: a key that is the same only for the same words. */
  editKey?: string;
};

/** What the intake feeds: `createResponder` on a host, and `createRouter` on a gateway. */
export interface InputHandler {
  /** The names that may follow a command, as in `cancel claude`. */
  harnessNames(): readonly string[];
  /** Whether the handler has its own record of this input, in place of one in `SeenInputs`. */
  hasRecorded?(key: string): Promise<boolean>;
  /** Whether to drop this input. It is asked before access is checked, so `actor` is missing for a stranger. */
  ignores(arrival: Arrival, actor: Actor | undefined): Promise<boolean>;
  /** Must record the input before it resolves. Only the handler knows whether to do that before or after acting. */
  handle(arrival: Arrival, actor: Actor): Promise<void>;
  /** A message that has been handled was edited. One that had run nothing comes through `handle` instead. */
  edited(arrival: Arrival & Message, actor: Actor): Promise<void>;
  /** A message that has been handled was deleted. */
  deleted(message: Deleted): Promise<void>;
  reconnected(): void;
}

export interface Intake extends Inbox {
  edited(message: Message): Promise<void>;
  deleted(message: Deleted): Promise<void>;
  /** Waits for inputs in progress. Later ones are left unacknowledged, so the platform sends them to the next process. */
  close(): Promise<void>;
}

interface Deps {
  settings: Settings;
  collections: Collections;
  seen: SeenInputs;
  outbox: Pick<Outbox, 'reply' | 'react'>;
  log: Log;
}

/**
 * The way in from one platform. It drops duplicates, refuses strangers, records each `cancel` and keeps a file that was
 * sent alone. A thread's inputs are handled one at a time, so a `cancel` never overtakes a request that arrived before it.
 */
export function createIntake(handler: InputHandler, { settings, collections, seen, outbox, log }: Deps): Intake {
  const threads = new KeyedMutex();
  let isClosed = false;

  const actorFor = ({ thread, person }: Message | Click): Actor | undefined =>
    actorOf(thread.platform, person, settings());
  const isRecorded = async (key: string): Promise<boolean> => (await handler.hasRecorded?.(key)) ?? false;
  const isKnown = async (key: string): Promise<boolean> => (await seen.has(key)) || isRecorded(key);
  // A request that was asked "Which one?" is admitted later, by a click.
  const ranNothing = async (key: string): Promise<boolean> => (await isUnrun(seen, key)) && !(await isRecorded(key));
  const sentAlone = new SentAlone(collections, seen, ranNothing);

  function arrivalOf(message: Message): Arrival & Message {
    const command = isSentAlone(message) ? undefined : commandIn(message, handler.harnessNames());
    return { ...message, key: keyOf({ ...message.thread, id: message.id }), command };
  }

  function checkOpen(): void {
    if (isClosed) throw new Error('the bot is stopping');
  }

  async function receiveMessage(arrival: Arrival & Message): Promise<void> {
    const { thread, key, addressed, isReply } = arrival;
    const isAllowed = actorFor(arrival) !== undefined;
    // In a thread, the history gives a request the files that came before it.
    if (isAllowed && isSentAlone(arrival) && (addressed || !isReply)) return hold(arrival);
    if (!isHeard(arrival)) return isAllowed ? sentAlone.passOver(arrival) : undefined;
    // This begins outside the thread's lock, since the file may have come in another thread.
    const whole = withWhatWaited(arrival);
    await threads.run(scopeOf(thread), async () => {
      const complete = await whole;
      if (isAllowed && arrival.command?.name === 'cancel') await recordCancel(seen, arrival, arrival.command);
      if (!(await isKnown(key))) await pass(complete);
    });
  }

  async function receiveEdit(edit: Arrival & Message, editKey: string): Promise<void> {
    const { key, at = Date.now() } = edit;
    const actor = actorFor(edit);
    const hasRun = (await isKnown(key)) && !(await ranNothing(key));
    if (hasRun) return actor && handler.edited(arrivalOf(await sentAlone.addAgain(edit, key)), actor);
    // The mark of an older message may have been pruned, and a command would then act a second time.
    if (!isHeard(edit) || isSentAlone(edit) || at < Date.now() - SEEN_KEPT_MS || (await seen.has(editKey))) return;
    const complete = await withWhatWaited(edit);
    await clearUnrun(seen, key);
    await pass(complete);
    await seen.mark(editKey);
  }

  async function withWhatWaited(arrival: Arrival & Message): Promise<Arrival> {
    if ((arrival.command && !mayCaption(arrival.command)) || !actorFor(arrival)) return arrival;
    return arrivalOf(await sentAlone.addTo(arrival, arrival.key));
  }

  async function pass(arrival: Arrival): Promise<void> {
    const actor = actorFor(arrival);
    if ((await isDeleted(seen, arrival.key)) || (await handler.ignores(arrival, actor))) {
      if (actor && 'text' in arrival && arrival.addressed) await markUnrun(seen, arrival.key);
      // An ignored `cancel` is marked too, or its redelivery could stop a task that has started since.
      return seen.mark(arrival.key);
    }
    if (!actor) return refuseStranger(arrival);
    await handler.handle(arrival, actor);
    // A deletion names no thread, so it does not wait its turn, and may have come while this was being handled.
    if (await isDeleted(seen, arrival.key)) await handler.deleted({ ...arrival.thread, id: arrival.id });
  }

  async function hold(message: Arrival & Message): Promise<void> {
    const { thread, id, key, addressed } = message;
    const place = await sentAlone.hold(message, key);
    if (place === 'held already' || !addressed) return;
    void (place === 'first' ? outbox.reply(thread, `held:${key}`, receiptFor(message)) : outbox.react(thread, id));
  }

  /** Replies only once a day in each channel, or a stranger could make the bot flood it. */
  async function refuseStranger({ thread, person, key }: Arrival): Promise<void> {
    log.warn({ thread: scopeOf(thread), person }, 'refused someone who is not in access.users');
    await seen.mark(key);
    if (!(await seen.markIfNew(`stranger:${thread.platform}:${thread.channel}:${person}:${dayOf(Date.now())}`))) return;
    const advice = say`Whoever runs it can add your id, ${code(person)}, to ${code('access.users')} in the config.`;
    const view = textView(say`${mention(person)} you are not allowed to use this bot. ${advice}`);
    void outbox.reply(thread, `reply:${key}`, view);
  }

  return {
    async message(message) {
      checkOpen();
      await receiveMessage(arrivalOf(message));
    },
    async edited(message) {
      checkOpen();
      const arrival = arrivalOf(message);
      const words = createHash('sha256').update(`${message.addressed} ${message.text}`).digest('hex').slice(0, 12);
      const editKey = `${arrival.key}:edit:${words}`;
      await threads.run(scopeOf(message.thread), () => receiveEdit({ ...arrival, editKey }, editKey));
    },
    async deleted(message) {
      checkOpen();
      await markDeleted(seen, keyOf(message));
      if (await isKnown(keyOf(message))) await handler.deleted(message);
    },
    async click(click) {
      checkOpen();
      const arrival = { ...click, key: keyOf({ ...click.thread, id: click.id }), command: parseAction(click.action) };
      await threads.run(scopeOf(click.thread), async () => (await isKnown(arrival.key)) || pass(arrival));
    },
    reconnected: () => handler.reconnected(),
    close() {
      isClosed = true;
      return threads.idle();
    },
  };
}

/** People also talk to each other in a thread, so without a mention only a `cancel` is heard, unless it names a colleague. */
function isHeard({ addressed, command, text }: Arrival & Message): boolean {
  return addressed || (command?.name === 'cancel' && !text.includes('@'));
}

function keyOf({ platform, channel, id }: Deleted): string {
  return `${platform}:${channel}:${id}`;
}
