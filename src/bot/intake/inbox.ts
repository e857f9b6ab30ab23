import pLimit from 'p-limit';
import type { Outbox } from '../../board/outbox/outbox.ts';
import { isLive } from '../../model/task.ts';
import { code, mention, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen, type Turn } from '../../model/turn.ts';
import { textView } from '../../model/view.ts';
import type { Chat, Click, Inbox, Message } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import type { BotParts, Context, Response } from '../commands/context.ts';
import { parseAction, parseCommand } from '../grammar/command.ts';
import { type Input, inputOf, respond } from '../respond.ts';
import { patiently } from '../thread-context/reader.ts';
import { actorOf, isLocal, turnAway } from './access.ts';
import { cancellerOf, rememberCancel } from './early-cancel.ts';
import { RateLimiter } from './rate-limiter.ts';
import { keyOf, type SeenInputs } from './seen.ts';

const MISSED_MESSAGES = 50;

export interface InboxParts extends BotParts {
  chat: Chat;
  outbox: Outbox;
  seen: SeenInputs;
  log: Log;
}

interface Arrival {
  thread: Thread;
  id: string;
  person: string;
  via: Context['via'];
  message?: Message;
  input: Input | undefined;
}

/** What arrives from one platform. A thread's inputs are taken in order, so a `cancel` never overtakes its task. */
export class ChatInbox implements Inbox {
  readonly #parts: InboxParts;
  readonly #threads = new KeyedMutex();
  readonly #later = new Set<Promise<void>>();
  readonly #allowance: RateLimiter;
  #closed = false;

  constructor(parts: InboxParts) {
    this.#parts = parts;
    this.#allowance = new RateLimiter(parts.config.limits.requestsPerMinute);
  }

  async message(message: Message): Promise<void> {
    const { thread, id, person, text, addressed, files } = message;
    const { config, seen } = this.#parts;
    const command = parseCommand(
      text,
      config.harnesses.map(({ name }) => name),
    );
    // People talk in the thread, and a "stop" with nothing to stop is not meant for the bot either.
    if (!addressed && command?.name !== 'cancel') return;
    await this.#inLine(thread, async () => {
      if (command?.name === 'cancel' && actorOf(thread.platform, person, config))
        await rememberCancel(seen, message, command);
      // A file with no words is a request that lacks its task, not a call for help.
      const input = files?.length && !text ? text : await inputOf(text, thread, this.#parts);
      if (addressed || this.#hasLiveTasks(thread))
        await this.#take({ thread, id, person, via: 'text', message, input });
      // Delivered again, it must not stop a task that has started since.
      else await seen.mark(keyOf(thread, id));
    });
  }

  click({ thread, id, person, action }: Click): Promise<void> {
    return this.#inLine(thread, () => this.#take({ thread, id, person, via: 'button', input: parseAction(action) }));
  }

  reconnected(): void {
    void this.catchUp();
  }

  /** Looks for a `cancel` that was said while nobody was listening. Never rejects. */
  async catchUp(): Promise<void> {
    const { ledger, chat, log } = this.#parts;
    const open = ledger.live().filter((turn) => turn.thread.platform === chat.platform && isOpen(turn));
    const check = async ({ thread, tasks }: Turn): Promise<void> => {
      const askedAt = Math.min(...tasks.filter(isLive).map(({ brief, queuedAt }) => brief.source?.at ?? queuedAt));
      const remarks = await patiently(async () => chat.history?.(thread, { limit: MISSED_MESSAGES }));
      for (const { id, at, author, byPerson, text } of remarks ?? []) {
        // As unaddressed, so that nothing but a `cancel` is acted on.
        const isNew = byPerson && at >= askedAt;
        if (isNew) await this.message({ thread, id, at, person: author, text, addressed: false });
      }
    };
    const warn =
      ({ thread }: Turn) =>
      (error: unknown): void =>
        log.warn({ thread: scopeOf(thread), error: messageOf(error) }, 'could not look for a missed cancel');
    await pLimit(4).map(open, (turn) => check(turn).catch(warn(turn)));
  }

  /** From now on inputs are left unacknowledged, so that the platform sends them to the next process. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#threads.idle();
    await Promise.all(this.#later);
  }

  async #inLine(thread: Thread, work: () => Promise<void>): Promise<void> {
    if (this.#closed) throw new Error('the bot is stopping');
    await this.#threads.run(scopeOf(thread), work);
  }

  #hasLiveTasks(thread: Thread): boolean {
    return this.#parts.ledger.live().some((turn) => scopeOf(turn.thread) === scopeOf(thread) && isOpen(turn));
  }

  async #take({ thread, id, person, via, message, input }: Arrival): Promise<void> {
    const { config, seen, outbox, log } = this.#parts;
    const key = keyOf(thread, id);
    // A mention arrives twice, and must count once.
    if ((await seen.has(key)) || (await this.#parts.ledger.findRequest(key).catch(() => undefined))) return;
    const actor = actorOf(thread.platform, person, config);
    const stops = typeof input === 'object' && input.name.startsWith('cancel');
    const allowance = stops ? 'within' : this.#allowance.spend(person);
    if (allowance === 'reached' && actor) {
      const most = say`${config.limits.requestsPerMinute} in a minute (${code('limits.requestsPerMinute')})`;
      this.#send(thread, key, {
        reply: textView(
          say`${mention(person)} that is more than ${most}. I am ignoring the rest, except ${code('cancel')}.`,
        ),
      });
    }
    if (allowance !== 'within') return seen.mark(key);
    // Said again later, a command could hit another task. So it is marked first, and acts at most once.
    if (!actor || typeof input !== 'string') await seen.mark(key);
    if (!actor) return turnAway(this.#parts, thread, person, key);
    if (input === undefined) {
      return this.#send(thread, key, { reply: textView(say`This version of Threadlane does not know that button.`) });
    }

    const context = { ...this.#parts, key, thread, actor, via, message, local: isLocal(thread.platform) };
    const response = await respond(context, input, log);
    for (const { id: task, harness } of response.accepted?.tasks ?? []) {
      const by = message && (await cancellerOf(seen, message, { harness, admins: config.access.admins }));
      if (by) await this.#parts.manager.cancel([task], by);
    }
    this.#send(thread, key, response);
    if (response.accepted?.how === 'joined' && via === 'text') void outbox.react(thread, id);
    if (typeof input === 'string' && !response.accepted) await seen.mark(key);
  }

  #send(thread: Thread, key: string, { reply, file, later }: Response): void {
    const { outbox } = this.#parts;
    if (reply) void outbox.reply(thread, `reply:${key}`, reply);
    if (file) void outbox.attach(thread, `file:${key}`, file);
    if (!later) return;
    const sent = later
      .then((response) => this.#send(thread, `${key}:later`, response))
      .finally(() => this.#later.delete(sent));
    this.#later.add(sent);
  }
}
