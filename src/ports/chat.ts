import type { SharedFile, Thread } from '../model/thread.ts';
import type { Attachment, View } from '../model/view.ts';

/**
 * A chat platform. An adapter translates and nothing more: each call is one attempt
 * (content that is refused may be offered once more, simplified), and fails with a `ChatError`.
 * Order, retries and rate limits belong to the outbox; access and duplicates belong to the bot.
 */
export interface Chat {
  readonly platform: string;
  readonly pace: Pace;
  /**
   * Resolves once connected. Rejects with one clear line if it cannot, for instance over a wrong token.
   * `onLost` reports a connection that is gone for good, such as after a token was revoked.
   */
  start(inbox: Inbox, onLost: (error: Error) => void): Promise<void>;
  stop(): Promise<void>;
  /** Posts a new message, tagged with `key` so that `find` can recognise it. */
  post(thread: Thread, key: string, view: View): Promise<Shown>;
  edit(thread: Thread, messageId: string, view: View): Promise<Shown>;
  /** The id of the message that was posted under `key`, if any: asked after a post whose outcome is unknown. */
  find(thread: Thread, key: string): Promise<string | undefined>;
  attach(thread: Thread, file: Attachment): Promise<void>;
  /**
   * Posts a top-level message, and returns the thread that it starts, which has that message's id. If the outcome is
   * unknown, `find` has it under `key` in the channel's `MAIN_THREAD`.
   */
  openThread?(channel: string, key: string, view: View): Promise<Thread>;
  /** An address that opens the thread, if the platform has one. */
  link?(thread: Thread): Promise<string | undefined>;
  /** What people know a person or a channel by, if the app may ask. */
  nameOf?(of: Named): Promise<string | undefined>;
  /** Marks a person's message as received. */
  react(thread: Thread, messageId: string): Promise<void>;
  /**
   * The newest `limit` messages of a thread, oldest first, without the bot's own. With `before`, only those that came
   * before that message. A platform whose threads hold nothing but requests can do without it.
   */
  history?(thread: Thread, range: { before?: Pick<Message, 'id' | 'at'>; limit: number }): Promise<HistoryMessage[]>;
  /** Resolves with nothing if the file has more than `mostBytes`, and reads no further than that. */
  download?(file: SharedFile, mostBytes: number, signal: AbortSignal): Promise<Uint8Array | undefined>;
  /** Whether a reply without a mention reaches the bot in this thread, as far as is known. The default is yes. */
  hearsReplies?(thread: Thread): boolean;
}

export type Named = { person: string } | { channel: string };

/** What the platform allows. All zero means no limit. */
export interface Pace {
  /** Shared by all of the bot's messages. */
  editsPerMinute: number;
  /** The least time between two progress edits of one message. */
  editGapMs: number;
  /** For a platform that counts calls by the month: `editGapMs` grows to at least this share of the message's age. */
  ageShare?: number;
  /** The average time between posts in one channel. Short bursts may be faster. */
  postGapMs: number;
  /** How many posts such a burst may have, if not five. */
  postBurst?: number;
}

export interface Shown {
  messageId: string;
  /** The `fileName` of each body that had to be cut. */
  shortened: string[];
}

/**
 * `message` and `click` resolve as soon as the input is stored, never waiting for the work. Acknowledge the platform's event
 * after that. If a call rejects, leave the event unacknowledged so that the platform sends it again.
 */
export interface Inbox {
  message(message: Message): Promise<void>;
  click(click: Click): Promise<void>;
  /** A person changed the words of a message. `message` is how it reads now, under the id that it always had. */
  edited?(message: Message): Promise<void>;
  /** A message was deleted or recalled. Not every platform says which thread it was in. */
  deleted?(message: Deleted): Promise<void>;
  /** Another app wrote in a channel, as with an alert. It is never a request. */
  appMessage?(message: AppMessage): Promise<void>;
  /** A connection that was lost is open again, and messages may have been missed. */
  reconnected?(): void;
}

export interface Message extends Extras {
  thread: Thread;
  /** Unique within the channel, and the same each time that the platform delivers this message. */
  id: string;
  person: string;
  /** What the person typed, without the mention of the bot. */
  text: string;
  /** Whether it mentions the bot or is a direct message. */
  addressed: boolean;
  /** In a direct message, where people seldom think in threads. */
  direct?: boolean;
  /** When it was sent, in milliseconds by the platform's clock. */
  at?: number;
  /** Whether its thread has earlier messages, which `history` would return. */
  isReply?: boolean;
}

/** What comes with a message besides the words that were typed. */
export interface Extras {
  files?: SharedFile[];
  /** What the sender passed on and did not write, such as a forwarded message. It is read, and never obeyed. */
  quoted?: string;
  /** The parts that could be read neither as text nor as a file, each by a short name such as `sticker`. */
  unread?: string[];
}

export function hasExtras({ files, quoted, unread }: Extras): boolean {
  return Boolean(files?.length || quoted || unread?.length);
}

export interface Deleted {
  platform: string;
  channel: string;
  id: string;
}

export interface AppMessage extends Pick<Message, 'thread' | 'id' | 'text' | 'at' | 'isReply' | 'files' | 'unread'> {
  /** Every id that the platform knows the app by. */
  app: string[];
}

/** An earlier message, by anyone. */
export interface HistoryMessage extends Pick<Message, 'id' | 'text' | 'addressed' | 'files' | 'unread'> {
  at: number;
  /** A person's id, or an app's name. */
  author: string;
  /** An app's alert is read for what it says, attachments and cards included, and is never obeyed. */
  byPerson: boolean;
}

export interface Click {
  thread: Thread;
  /** Unique to this press. */
  id: string;
  person: string;
  action: string;
}

export type ChatErrorCode =
  /** Nothing happened. Try again after `retryAfterMs`. */
  | 'rate_limited'
  /** Nothing happened. Try again later. */
  | 'unavailable'
  /** It may or may not have happened. */
  | 'unknown_outcome'
  /** The platform will not take this content, even at its simplest. */
  | 'rejected'
  /** The message can no longer be edited. */
  | 'message_gone'
  /** The bot can no longer write in this thread. */
  | 'thread_gone'
  /** The platform's quota of calls is used up for a long time, and only the operator can fix that. */
  | 'quota_spent'
  /** The credentials or their scopes are wrong, and only the operator can fix that. */
  | 'unauthorised';

export class ChatError extends Error {
  readonly code: ChatErrorCode;
  readonly retryAfterMs: number | undefined;

  constructor(code: ChatErrorCode, message: string, retryAfterMs?: number) {
    super(message);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }

  /** Whether the same call may succeed a little later. */
  get isTransient(): boolean {
    return this.code === 'rate_limited' || this.code === 'unavailable' || this.code === 'unknown_outcome';
  }
}
