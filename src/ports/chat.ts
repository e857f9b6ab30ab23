import type { Thread } from '../model/thread.ts';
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
  /** Marks a person's message as received. */
  react(thread: Thread, messageId: string): Promise<void>;
}

/** What the platform allows. All zero means no limit. */
export interface Pace {
  /** Shared by all of the bot's messages. */
  editsPerMinute: number;
  /** The least time between two progress edits of one message. */
  editGapMs: number;
  /** The average time between posts in one channel. Short bursts may be faster. */
  postGapMs: number;
}

export interface Shown {
  messageId: string;
  /** The `fileName` of each body that had to be cut. */
  shortened: string[];
}

/**
 * Both calls resolve as soon as the input is on record, never waiting for the work. Acknowledge the platform's event
 * after that. If a call rejects, leave the event unacknowledged so that the platform sends it again.
 */
export interface Inbox {
  message(message: Message): Promise<void>;
  click(click: Click): Promise<void>;
}

export interface Message {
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
  /** The credentials or their scopes are wrong, which only the operator can mend. */
  | 'unauthorised';

export class ChatError extends Error {
  readonly code: ChatErrorCode;
  readonly retryAfterMs: number | undefined;

  constructor(code: ChatErrorCode, message: string, retryAfterMs?: number) {
    super(message);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}
