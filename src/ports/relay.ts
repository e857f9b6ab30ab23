import type { SharedFile, Thread } from '../model/thread.ts';
import type { Attachment, View } from '../model/view.ts';
import type { Click, Message } from './chat.ts';
import type { Collections } from './collections.ts';

/** What a gateway and its hosts say to each other. All of it is plain JSON, and may arrive twice or out of order. */

/** Raise it whenever either side would misread the other. */
export const PROTOCOL = 1;

/** A host that has not announced itself for three of these is offline. */
export const HEARTBEAT_MS = 3000;

export interface Announcement {
  access: { users: string[]; admins: string[] };
  /** The first is its default. */
  workspaces: { name: string; channels: string[] }[];
  /** `version` is missing if it is not installed. */
  harnesses: { name: string; version?: string }[];
  modes: string[];
  slots: { busy: number; total: number; queued: number };
  queueTimeout: number;
  /** The threads in which it has live tasks. */
  live: Thread[];
  isLeaving?: boolean;
}

/** From the gateway to a host. */
export type Input =
  | { kind: 'message'; message: Message; hearsReplies: boolean }
  | { kind: 'click'; click: Click }
  | { kind: 'reconnected'; platform: string };

/** From a host to the gateway. */
export type Call =
  | { kind: 'announce'; announcement: Announcement }
  /** Idempotent: of the views under one key, the highest revision is shown, and is the answer. */
  | { kind: 'show'; thread: Thread; key: string; revision: number; view: View }
  | { kind: 'attach'; thread: Thread; file: Attachment }
  | { kind: 'react'; thread: Thread; messageId: string }
  | { kind: 'history'; thread: Thread; before?: Pick<Message, 'id' | 'at'>; limit: number }
  | { kind: 'download'; platform: string; file: SharedFile; mostBytes: number };

export interface Caller {
  host: string;
  /** Tells two machines apart that were given the same name. */
  machine: string;
}

/** A note that the gateway leaves for itself about an input that it has sent. */
export interface Reminder {
  host: string;
  thread: Thread;
  key: string;
  /** `check` comes soon after sending, and `expire` when the input has waited too long. */
  step: 'check' | 'expire';
  mayExpire: boolean;
}

/** The gateway's end of the queues. Whatever is under way when it dies is handed to its successor. */
export interface Exchange {
  collections: Collections;
  /** What `call` resolves with goes back to the host, and so does a `ChatError`. */
  serve(handlers: { call(from: Caller, call: Call): Promise<unknown>; reminder(note: Reminder): Promise<void> }): void;
  /** Resolves once it is in the host's queue. The same `key` is queued once. */
  send(host: string, key: string, input: Input): Promise<void>;
  isWaiting(host: string, key: string): Promise<boolean>;
  /** Resolves with whether it was still waiting. */
  withdraw(host: string, key: string): Promise<boolean>;
  remind(note: Reminder, ms: number): Promise<void>;
  close(): Promise<void>;
}
