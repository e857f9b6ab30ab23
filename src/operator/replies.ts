import type { Bot, Context, Response } from '../bot/commands/context.ts';
import type { SeenInputs } from '../bot/intake/seen.ts';
import { type Input, inputOf, respond } from '../bot/respond.ts';
import { OPERATOR } from '../model/operator.ts';
import { Refusal, type Request } from '../model/request.ts';
import type { Task } from '../model/task.ts';
import { code, say } from '../model/text.ts';
import type { Thread } from '../model/thread.ts';
import { lines, textView, type View } from '../model/view.ts';
import type { Log } from '../ports/log.ts';
import type { LineComment, Reply, Review } from '../ports/operator.ts';
import { isLocal } from '../settings/access.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { pause } from '../util/timers.ts';
import type { ConnectedChats } from './chats.ts';

/** A reply waits this long to be shown in its chat above its board. A slow platform must not hold it up for good. */
const SHOWN_FIRST_MS = 2000;

export interface ReplyDeps extends Bot {
  seen: Pick<SeenInputs, 'has' | 'mark' | 'markIfNew'>;
  log: Log;
}

/** What the operator writes to a thread from the dashboard. The thread's own chat shows it, and the bot's response. */
export class Replies {
  readonly #deps: ReplyDeps;
  readonly #chats: ConnectedChats;
  readonly #keys = new KeyedMutex();

  constructor(deps: ReplyDeps, chats: ConnectedChats) {
    this.#deps = deps;
    this.#chats = chats;
  }

  async reply({ id, thread, text }: Reply): Promise<Response> {
    if ((await this.#deps.ledger.thread(thread)).turns.length === 0) {
      throw new Refusal('no_target', say`No task is on record in this thread.`);
    }
    const input = await inputOf({ text, person: OPERATOR.person }, thread, this.#deps);
    return this.#send(id, thread, text, (context) => this.#respond(context, input));
  }

  async review(review: Review): Promise<Response> {
    const { ledger, manager } = this.#deps;
    const found = await ledger.findTask(review.task);
    if (!found) throw new Refusal('no_target', say`There is no task ${code(review.task)}.`);
    const request = followUpOf(review, found.task);
    return this.#send(review.id, found.turn.thread, request.objective, async (context) => ({
      accepted: await manager.admission.submit(context, request),
    }));
  }

  #send(id: string, thread: Thread, text: string, act: (context: Context) => Promise<Response>): Promise<Response> {
    const { settings, ledger, manager, seen } = this.#deps;
    const key = `desk:${id}`;
    const outbox = this.#chats.outboxOf(thread.platform);
    // Everyone in a chat thread reads the response, so it must not tell of other threads.
    const local = isLocal(thread.platform);
    if (!outbox && !local) {
      throw new Refusal('unavailable', say`The bot is not connected to ${thread.platform}, so nothing was sent.`);
    }
    const post = ({ reply, file }: Response, as: string): void => {
      if (reply) void outbox?.reply(thread, `reply:${as}`, reply);
      if (file) void outbox?.attach(thread, `file:${as}`, file);
    };
    return this.#keys.run(key, async () => {
      if ((await seen.has(key)) || (await ledger.findRequest(key))) return {};
      if (await seen.markIfNew(`${key}:shown`)) {
        await Promise.race([outbox?.reply(thread, `said:${key}`, saidView(text)), pause(SHOWN_FIRST_MS)]);
      }
      const context: Context = { settings, ledger, manager, key, thread, via: 'text', actor: OPERATOR, local };
      const first = await act(context).catch(refused);
      post(first, key);
      const later = await first.later;
      if (later) post(later, `${key}:later`);
      const last = later ?? first;
      if (outbox || !last.file) return last;
      return {
        ...last,
        reply: textView(say`This thread has no chat to take ${code(last.file.name)}. Ask in the terminal.`),
      };
    });
  }

  /** A command that is sent again could hit another task, so it is marked before it runs. */
  async #respond(context: Context, input: Input): Promise<Response> {
    if (typeof input !== 'string') await this.#deps.seen.mark(context.key);
    return respond(context, input, this.#deps.log);
  }
}

/** Turns a refusal into its response, and throws anything else again. */
export function refused(error: unknown): Response {
  if (error instanceof Refusal) return { reply: textView(error.text), failed: error.code };
  throw error;
}

function saidView(text: string): View {
  const from = say`From the dashboard:`;
  return { summary: [from, ' ', text.split('\n', 1)], parts: [...lines([from], 'muted'), ...lines(text.split('\n'))] };
}

/** The quoted lines are an agent's words and not the person's, so they go with the task as information. */
function followUpOf({ text, comments }: Review, { id, harness, workspace }: Task): Request {
  const quotes = comments.map((comment) => `${placeOf(comment)}\n${comment.quote}`).join('\n\n');
  const about = 'These are the lines of the diff that the comments in the task are about.';
  return {
    objective: [text.trim(), ...comments.map((one) => `${placeOf(one)}: ${one.text.trim()}`)]
      .filter(Boolean)
      .join('\n\n'),
    harnesses: [harness],
    workspace: workspace.name,
    on: id,
    information: comments.length > 0 ? { about, text: quotes } : undefined,
  };
}

function placeOf({ path, side, first, last }: LineComment): string {
  return `${path}:${first}${last > first ? `-${last}` : ''}${side === 'before' ? ' (−)' : ''}`;
}
