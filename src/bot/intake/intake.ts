import type { Outbox } from '../../board/outbox/outbox.ts';
import type { Actor } from '../../model/request.ts';
import { dayOf } from '../../model/spend.ts';
import { code, mention, say } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { textView } from '../../model/view.ts';
import type { Click, Inbox, Message } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import { actorOf } from '../../settings/access.ts';
import type { Settings } from '../../settings/config.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { type Command, parseAction, parseCommand } from '../grammar/command.ts';
import { recordCancel } from './early-cancel.ts';
import type { SeenInputs } from './seen.ts';

/** A message or a click. `key` is the same each time that the platform delivers it. */
export type Arrival = (Message | Click) & { key: string; command: Command | undefined };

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
  reconnected(): void;
}

export interface Intake extends Inbox {
  /** Waits for inputs in progress. Later ones are left unacknowledged, so the platform sends them to the next process. */
  close(): Promise<void>;
}

/**
 * The way in from one platform. It drops duplicates, refuses strangers and records each `cancel`.
 * A thread's inputs are handled one at a time, so a `cancel` never overtakes a request that arrived before it.
 */
export function createIntake(
  handler: InputHandler,
  { settings, seen, outbox, log }: { settings: Settings; seen: SeenInputs; outbox: Pick<Outbox, 'reply'>; log: Log },
): Intake {
  const threads = new KeyedMutex();
  let isClosed = false;

  async function receive(input: Message | Click, command: Command | undefined): Promise<void> {
    if (isClosed) throw new Error('the bot is stopping');
    const { thread, id, person } = input;
    const key = `${thread.platform}:${thread.channel}:${id}`;
    const arrival = { ...input, key, command };
    await threads.run(scopeOf(thread), async () => {
      const actor = actorOf(thread.platform, person, settings());
      if (actor && command?.name === 'cancel' && 'text' in input) await recordCancel(seen, input, command);
      if ((await seen.has(key)) || (await handler.hasRecorded?.(key))) return;
      // An ignored `cancel` is marked too, or its redelivery could stop a task that has started since.
      if (await handler.ignores(arrival, actor)) return seen.mark(key);
      return actor ? handler.handle(arrival, actor) : refuseStranger(arrival);
    });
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
      const command = parseCommand(message.text, handler.harnessNames());
      // People also talk to each other in a thread, so only `cancel` is heard without a mention.
      if (message.addressed || command?.name === 'cancel') await receive(message, command);
    },
    click: (click) => receive(click, parseAction(click.action)),
    reconnected: () => handler.reconnected(),
    close() {
      isClosed = true;
      return threads.idle();
    },
  };
}
