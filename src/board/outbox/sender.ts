import { type Language, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { type Attachment, lines, type View } from '../../model/view.ts';
import { type Chat, ChatError, type Shown } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import { pause } from '../../util/timers.ts';
import { translated } from '../language/translate.ts';
import { EditBudget, PostBudget } from './budget.ts';
import type { Draft } from './draft.ts';

const BACKOFF_MS = { first: 500, longest: 60_000 };
/** A spent quota comes back next month, or when someone pays. Nothing is sent meanwhile, and nothing is dropped. */
const QUOTA_MS = 3_600_000;
const FILE_ATTEMPTS = 5;

/**
 * Makes one call to a platform succeed: in its turn, within the rate limits, and however many attempts that takes.
 * Each attempt sends the newest view. It rejects with a `ChatError` that another attempt would not mend, or when the signal aborts.
 */
export class Sender {
  readonly #chat: Chat;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #edits: EditBudget;
  readonly #posts: PostBudget;
  readonly #threads = new KeyedMutex();
  readonly #uploads = new KeyedMutex();
  readonly #language: Language;
  #quietUntil = 0;

  constructor(chat: Chat, { log, language, signal }: { log: Log; language: Language; signal: AbortSignal }) {
    this.#language = language;
    this.#chat = chat;
    this.#log = log;
    this.#signal = signal;
    this.#edits = new EditBudget(chat.pace, signal);
    this.#posts = new PostBudget(chat.pace, signal);
  }

  /** If an earlier attempt may have arrived, the message is looked for first. One that is found has no `shortened`. */
  post(draft: Draft, doubtful: boolean): Promise<Shown | Pick<Shown, 'messageId'>> {
    const { thread, tag } = draft;
    const attempt = async (last?: ChatError): Promise<Shown | Pick<Shown, 'messageId'>> => {
      doubtful ||= last?.code === 'unknown_outcome';
      const messageId = doubtful ? await this.#find(draft) : undefined;
      if (messageId) return { messageId };
      doubtful = false;
      await this.#posts.take(thread.channel);
      return this.#draw(draft, (view) => this.#chat.post(thread, tag, view));
    };
    return this.#threads.run(scopeOf(thread), () =>
      this.#persist(thread, attempt, { hold: (ms) => this.#posts.hold(thread.channel, ms) }),
    );
  }

  edit(draft: Draft, messageId: string): Promise<Shown> {
    const attempt = async (): Promise<Shown> => {
      await this.#edits.take(draft);
      return this.#draw(draft, (view) => this.#chat.edit(draft.thread, messageId, view));
    };
    return this.#persist(draft.thread, attempt, { hold: (ms) => this.#edits.hold(ms) });
  }

  /** Call it when a draft that waits has become urgent. */
  hurry(): void {
    this.#edits.review();
  }

  attach(thread: Thread, file: Attachment): Promise<void> {
    const attempt = async (): Promise<void> => {
      await this.#posts.take(thread.channel);
      await this.#chat.attach(thread, file);
    };
    return this.#uploads.run(scopeOf(thread), () => this.#persist(thread, attempt, { most: FILE_ATTEMPTS }));
  }

  react(thread: Thread, messageId: string): Promise<void> {
    return this.#persist(thread, () => this.#chat.react(thread, messageId), { most: 2 });
  }

  /** Without the right to read the thread there is no way to know, and twice is better than never. */
  #find({ thread, tag }: Draft): Promise<string | undefined> {
    return this.#chat.find(thread, tag).catch((error) => {
      if (error instanceof ChatError && (error.code === 'unauthorised' || error.code === 'rejected')) return undefined;
      throw error;
    });
  }

  async #draw(draft: Draft, send: (view: View) => Promise<Shown>): Promise<Shown> {
    this.#signal.throwIfAborted();
    const view = draft.take();
    return send(view).catch(async (error) => {
      if (!(error instanceof ChatError) || error.code !== 'rejected') throw error;
      return {
        ...(await send(translated(bare(view), this.#language))),
        shortened: filesOf(view).map(({ name }) => name),
      };
    });
  }

  async #persist<T>(
    thread: Thread,
    attempt: (last?: ChatError) => Promise<T>,
    { hold, most = Number.POSITIVE_INFINITY }: { hold?(ms: number): void; most?: number },
  ): Promise<T> {
    let last: ChatError | undefined;
    for (let attempts = 1; ; attempts++) {
      if (this.#quietUntil > Date.now()) await pause(this.#quietUntil - Date.now(), this.#signal);
      this.#signal.throwIfAborted();
      try {
        return await attempt(last);
      } catch (error) {
        last = error instanceof ChatError ? error : new ChatError('unknown_outcome', messageOf(error));
      }
      if (last.code === 'quota_spent' && this.#quietUntil <= Date.now()) {
        this.#quietUntil = Date.now() + QUOTA_MS;
        this.#log.error({ error: last.message }, 'the quota of API calls is spent: nothing is sent for an hour');
      }
      if (this.#signal.aborted || attempts >= most || isFinal(last)) throw last;
      const backoff = Math.min(BACKOFF_MS.first * 2 ** (attempts - 1), BACKOFF_MS.longest);
      const ms = Math.max(last.retryAfterMs ?? 0, backoff);
      const level = last.code === 'unauthorised' ? 'error' : 'warn';
      this.#log[level]({ thread: scopeOf(thread), error: last.message, retryInMs: ms }, 'a chat call failed');
      if (last.code === 'rate_limited') hold?.(ms);
      await pause(ms, this.#signal);
    }
  }
}

/** The whole text of each body in a view. */
export function filesOf({ parts }: View): Attachment[] {
  return parts
    .flatMap((part) => (part.kind === 'row' ? part.bodies : part.kind === 'body' ? [part] : []))
    .map(({ fileName, text }) => ({ name: fileName, content: text }));
}

function isFinal({ code }: ChatError): boolean {
  return code === 'rejected' || code === 'message_gone' || code === 'thread_gone';
}

/** What is left of a view that the platform refuses: its states and its buttons. */
function bare({ summary, parts }: View): View {
  const rows = parts.flatMap((part) => (part.kind === 'row' ? { ...part, details: [], bodies: [] } : []));
  const buttons = parts.filter(({ kind }) => kind === 'buttons');
  const apology = lines([say`The platform refused the full message, so this is a short form of it.`], 'muted');
  return { summary, parts: [...lines([summary]), ...rows, ...buttons, ...apology] };
}
