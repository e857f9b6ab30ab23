import { say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { type Attachment, lines, type View } from '../../model/view.ts';
import { type Chat, ChatError, type Shown } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import { pause } from '../../util/timers.ts';
import { translated } from '../language/translate.ts';
import type { OutputSettings } from '../outgoing.ts';
import { EditBudget, PostBudget } from './budget.ts';
import type { Draft } from './draft.ts';

const BACKOFF_MS = { first: 500, longest: 60_000 };
/** A spent quota returns only next month or when someone pays, so all calls wait this long before the next attempt. */
const QUOTA_MS = 3_600_000;
/** How long a call is retried. An outage ends by itself, but a missing scope only if the operator is at it just then. */
const PATIENCE_MS = { outage: 86_400_000, unauthorised: 600_000 };
const FILE_ATTEMPTS = 5;

/**
 * Makes calls to a platform in order and within its rate limits, and retries them. Each attempt sends the newest view.
 * A call rejects only with a `ChatError` that retries would not mend or have not mended, or when the signal aborts.
 */
export class Sender {
  readonly #chat: Chat;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #edits: EditBudget;
  readonly #posts: PostBudget;
  readonly #threads = new KeyedMutex();
  readonly #uploads = new KeyedMutex();
  readonly #settings: OutputSettings;
  #quietUntil = 0;

  constructor(chat: Chat, settings: OutputSettings, log: Log, signal: AbortSignal) {
    this.#settings = settings;
    this.#chat = chat;
    this.#log = log;
    this.#signal = signal;
    this.#edits = new EditBudget(chat.pace, signal);
    this.#posts = new PostBudget(chat.pace, signal);
  }

  /** If an earlier attempt may have arrived, this looks for the message first. A message that is found has no `shortened`. */
  post(draft: Draft, mayExist: boolean): Promise<Shown | Pick<Shown, 'messageId'>> {
    const { thread, tag } = draft;
    const attempt = async (last?: ChatError): Promise<Shown | Pick<Shown, 'messageId'>> => {
      mayExist ||= last?.code === 'unknown_outcome';
      const messageId = mayExist ? await this.#find(draft) : undefined;
      if (messageId) return { messageId };
      mayExist = false;
      await this.#posts.acquire(thread.channel);
      return this.#sendNewest(draft, (view) => this.#chat.post(thread, tag, view));
    };
    return this.#threads.run(scopeOf(thread), () =>
      this.#retry(thread, attempt, { hold: (ms) => this.#posts.hold(thread.channel, ms) }),
    );
  }

  edit(draft: Draft, messageId: string): Promise<Shown> {
    const attempt = async (): Promise<Shown> => {
      await this.#edits.acquire(draft);
      return this.#sendNewest(draft, (view) => this.#chat.edit(draft.thread, messageId, view));
    };
    return this.#retry(draft.thread, attempt, { hold: (ms) => this.#edits.hold(ms) });
  }

  /** Call this when a waiting draft has become urgent. */
  rescheduleEdits(): void {
    this.#edits.reschedule();
  }

  attach(thread: Thread, file: Attachment): Promise<void> {
    const attempt = async (): Promise<void> => {
      await this.#posts.acquire(thread.channel);
      await this.#chat.attach(thread, file);
    };
    return this.#uploads.run(scopeOf(thread), () => this.#retry(thread, attempt, { maxAttempts: FILE_ATTEMPTS }));
  }

  react(thread: Thread, messageId: string): Promise<void> {
    return this.#retry(thread, () => this.#chat.react(thread, messageId), { maxAttempts: 2 });
  }

  /** If the bot may not read the thread, the message counts as missing: a double post is better than none. */
  #find({ thread, tag }: Draft): Promise<string | undefined> {
    return this.#chat.find(thread, tag).catch((error) => {
      if (error instanceof ChatError && (error.code === 'unauthorised' || error.code === 'rejected')) return undefined;
      throw error;
    });
  }

  async #sendNewest(draft: Draft, send: (view: View) => Promise<Shown>): Promise<Shown> {
    this.#signal.throwIfAborted();
    const view = draft.beginAttempt();
    return send(view).catch(async (error) => {
      if (!(error instanceof ChatError) || error.code !== 'rejected') throw error;
      const shown = await send(translated(shortFormOf(view), this.#settings().language));
      return { ...shown, shortened: filesOf(view).map(({ name }) => name) };
    });
  }

  async #retry<T>(
    thread: Thread,
    attempt: (last?: ChatError) => Promise<T>,
    { hold, maxAttempts = Number.POSITIVE_INFINITY }: { hold?(ms: number): void; maxAttempts?: number },
  ): Promise<T> {
    let last: ChatError | undefined;
    let waitedMs = 0;
    for (let attempts = 1; ; attempts++) {
      if (this.#quietUntil > performance.now()) await pause(this.#quietUntil - performance.now(), this.#signal);
      this.#signal.throwIfAborted();
      try {
        return await attempt(last);
      } catch (error) {
        last = error instanceof ChatError ? error : new ChatError('unknown_outcome', messageOf(error));
      }
      if (last.code === 'quota_spent' && this.#quietUntil <= performance.now()) {
        this.#quietUntil = performance.now() + QUOTA_MS;
        this.#log.error({ error: last.message }, 'the quota of API calls is spent: nothing is sent for an hour');
      }
      if (this.#signal.aborted || attempts >= maxAttempts || waitedMs >= patienceWith(last)) throw last;
      const backoff = Math.min(BACKOFF_MS.first * 2 ** (attempts - 1), BACKOFF_MS.longest);
      const ms = Math.max(last.retryAfterMs ?? 0, backoff);
      const level = last.code === 'unauthorised' ? 'error' : 'warn';
      this.#log[level]({ thread: scopeOf(thread), error: last.message, retryInMs: ms }, 'a chat call failed');
      if (last.code === 'rate_limited') hold?.(ms);
      await pause(ms, this.#signal);
      waitedMs += ms;
    }
  }
}

/** The whole text of each body in a view. */
export function filesOf({ parts }: View): Attachment[] {
  return parts
    .flatMap((part) => (part.kind === 'row' ? part.bodies : part.kind === 'body' ? [part] : []))
    .map(({ fileName, text }) => ({ name: fileName, content: text }));
}

function patienceWith({ code }: ChatError): number {
  if (code === 'rejected' || code === 'message_gone' || code === 'thread_gone') return 0;
  return code === 'unauthorised' ? PATIENCE_MS.unauthorised : PATIENCE_MS.outage;
}

/** The fallback for a view that the platform refuses: only its summary, row titles and buttons. */
function shortFormOf({ summary, parts }: View): View {
  const rows = parts.flatMap((part) => (part.kind === 'row' ? { ...part, details: [], bodies: [] } : []));
  const buttons = parts.filter(({ kind }) => kind === 'buttons');
  const apology = lines([say`The platform refused the full message, so this is a short form of it.`], 'muted');
  return { summary, parts: [...lines([summary]), ...rows, ...buttons, ...apology] };
}
