import pLimit from 'p-limit';
import type { Outbox } from '../board/outbox/outbox.ts';
import type { Presenter } from '../board/presenter.ts';
import type { Accepted } from '../delegation/admission/admission.ts';
import type { Actor } from '../model/request.ts';
import { isLive, type Task } from '../model/task.ts';
import { code, listed, mention, say } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { isOpen, type Turn } from '../model/turn.ts';
import { lines, textView } from '../model/view.ts';
import type { Chat, Inbox, Message } from '../ports/chat.ts';
import type { Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { isLocal } from '../settings/access.ts';
import { messageOf } from '../util/strings.ts';
import type { Bot, Context, Response } from './commands/context.ts';
import { linkParts } from './directory.ts';
import { applyEdit, withdraw } from './edits.ts';
import { parseCommand } from './grammar/command.ts';
import { inItsThread } from './intake/direct-chat.ts';
import { cancellerOf } from './intake/early-cancel.ts';
import { type Arrival, createIntake, type Intake } from './intake/intake.ts';
import { markUnrun } from './intake/marks.ts';
import { RateLimiter } from './intake/rate-limiter.ts';
import type { SeenInputs } from './intake/seen.ts';
import { hintFor } from './plain-replies.ts';
import { inputOf, respond } from './respond.ts';
import { READ_RETRIES, retryTransient } from './retry-transient.ts';

const MISSED_MESSAGES = 50;

export interface Responder extends Intake {
  /** Looks in the live threads for a `cancel` that was sent while the bot was not connected. Never rejects. */
  catchUp(): Promise<void>;
}

interface Deps {
  chat: Chat;
  outbox: Outbox;
  presenter: Pick<Presenter, 'redraw'>;
  collections: Collections;
  seen: SeenInputs;
  log: Log;
}

/** A host's inbox for one platform: what passes the intake goes to `respond`, and the response to the outbox. */
export function createResponder(bot: Bot, { chat, outbox, presenter, collections, seen, log }: Deps): Responder {
  const { settings, ledger, manager } = bot;
  const rateLimiter = new RateLimiter();
  const slowReplies = new Set<Promise<void>>();
  const openTurns = (): Turn[] =>
    ledger.live().filter((turn) => turn.thread.platform === chat.platform && isOpen(turn));

  async function ignores(arrival: Arrival, actor: Actor | undefined): Promise<boolean> {
    const { thread, person, key, command } = arrival;
    // A "stop" with no mention and nothing to stop is not meant for the bot.
    if ('text' in arrival && !arrival.addressed)
      return !openTurns().some((turn) => scopeOf(turn.thread) === scopeOf(thread));
    if (command?.name.startsWith('cancel')) return false;
    const { requestsPerMinute } = settings().limits;
    const rate = rateLimiter.count(person, requestsPerMinute);
    if (rate === 'reached' && actor) {
      const limit = say`${requestsPerMinute} in a minute (${code('limits.requestsPerMinute')})`;
      const text = say`${mention(person)} that is more than ${limit}. I am ignoring the rest, except ${code('cancel')}.`;
      send(thread, key, { reply: textView(text) });
    }
    return rate !== 'within';
  }

  async function handle(arrival: Arrival, actor: Actor): Promise<void> {
    const { thread, id, key, editKey } = arrival;
    const message = 'text' in arrival ? arrival : undefined;
    const answer = (response: Response): void => send(thread, editKey ?? key, response);
    presenter.redraw(thread);
    const input = message ? await inputOf(message, thread, bot) : arrival.command;
    // A redelivered command could hit another task, so it is marked before it runs, and acts at most once.
    if (typeof input !== 'string') await seen.mark(key);
    if (input === undefined)
      return answer({ reply: textView(say`This version of Threadlane does not know that button.`) });

    const response = await respond(contextOf(arrival, actor), input, log);
    const { accepted } = response;
    // A `cancel` from before an edit was meant for something else.
    if (message && accepted && !editKey) await cancelIfOvertaken(message, accepted.tasks);
    const isElsewhere = accepted && scopeOf(accepted.turn.thread) !== scopeOf(thread);
    answer(isElsewhere ? { later: pointTo(accepted) } : response);
    if (accepted?.how === 'joined' && message) void outbox.react(thread, id);
    // An admitted request needs no mark, because the ledger has it.
    if (typeof input === 'string' && !accepted) await markUnrun(seen, key);
    // The intake took a command such as `diff <path>` for a request, and the files that it gave it must go on waiting.
    if (typeof input !== 'string' && input.name !== 'answer' && !arrival.command) await markUnrun(seen, key);
    if (typeof input === 'string' && !accepted) await seen.mark(key);
  }

  async function edited(edit: Arrival & Message, actor: Actor): Promise<void> {
    const { thread, key, editKey = key } = edit;
    const response = await applyEdit(contextOf(edit, actor), edit);
    if (response.reply && (await seen.markIfNew(editKey))) send(thread, editKey, response);
  }

  function contextOf(arrival: Arrival, actor: Actor): Context {
    const { thread, key } = arrival;
    const message = 'text' in arrival ? arrival : undefined;
    const via = message ? 'text' : 'button';
    return { ...bot, key, thread, actor, via, message, local: isLocal(thread.platform), chat };
  }

  /** A `cancel` can overtake its request. */
  async function cancelIfOvertaken(request: Message, tasks: readonly Task[]): Promise<void> {
    for (const { id, harness } of tasks) {
      const by = await cancellerOf(seen, request, { harness, admins: settings().access.admins });
      if (by) await manager.cancel([id], by);
    }
  }

  /** For a command that named another thread's task, and whose board is therefore not here. */
  async function pointTo({ turn, tasks }: Accepted): Promise<Response> {
    const summary = say`${listed(tasks.map(({ id }) => id))} goes on in its own thread.`;
    return { reply: { summary, parts: [...lines([summary]), ...(await linkParts(chat, turn.thread, turn.id))] } };
  }

  function send(thread: Thread, key: string, { reply, file, later }: Response): void {
    if (reply) void outbox.reply(thread, `reply:${key}`, reply);
    if (file) void outbox.attach(thread, `file:${key}`, file);
    if (!later) return;
    const sent = later
      .then((response) => send(thread, `${key}:later`, response))
      .finally(() => slowReplies.delete(sent));
    slowReplies.add(sent);
  }

  async function catchUp(): Promise<void> {
    await pLimit(4).map(openTurns(), (turn) =>
      replayCancels(turn, chat, intake).catch((error) =>
        log.warn({ thread: scopeOf(turn.thread), error: messageOf(error) }, 'could not look for a missed cancel'),
      ),
    );
  }

  const intake = createIntake(
    {
      harnessNames: () => settings().harnesses.map(({ name }) => name),
      hasRecorded: (key) => ledger.findRequest(key).then(Boolean, () => false),
      ignores,
      handle,
      edited,
      deleted: (message) => withdraw(bot, message),
      reconnected: () => void catchUp(),
    },
    { settings, collections, seen, outbox, log },
  );
  return {
    ...intake,
    edited: (message) => intake.edited(inItsThread(message, settings())),
    async message(sent) {
      const message = inItsThread(sent, settings());
      await intake.message(message);
      const hint =
        message.addressed || parseCommand(message.text, [])?.name === 'cancel'
          ? undefined
          : hintFor(message, ledger.live());
      if (hint && (await seen.markIfNew(hint.key))) void outbox.reply(message.thread, hint.key, hint.view);
    },
    catchUp,
    async close() {
      await intake.close();
      await Promise.all(slowReplies);
    },
  };
}

/** Delivers the thread's messages since its live tasks were requested. They count as unaddressed, so only `cancel` acts. */
async function replayCancels({ thread, tasks }: Turn, chat: Chat, inbox: Inbox): Promise<void> {
  const askedAt = Math.min(...tasks.filter(isLive).map(({ brief, queuedAt }) => brief.source?.at ?? queuedAt));
  const history = await retryTransient(async () => chat.history?.(thread, { limit: MISSED_MESSAGES }), READ_RETRIES);
  for (const { id, at, author, byPerson, text } of history ?? []) {
    if (byPerson && at >= askedAt) await inbox.message({ thread, id, at, person: author, text, addressed: false });
  }
}
