import type { SharedFile, Thread } from '../model/thread.ts';
import type { Attachment, View } from '../model/view.ts';
import type { Click, Message } from './chat.ts';

/** What a gateway and its hosts say to each other. All of it is plain JSON, and may arrive twice or out of order. */

/** Raise it whenever either side would misread the other. */
export const PROTOCOL = 1;

/** How often a host announces itself. After three missed heartbeats it is offline. */
export const HEARTBEAT_MS = 3000;

/** What a host tells the gateway about itself. */
export interface Announcement {
  access: { users: string[]; admins: string[] };
  /** The first is the host's default. */
  workspaces: { name: string; channels: string[] }[];
  /** `version` is missing if the harness is not installed. */
  harnesses: { name: string; version?: string }[];
  modes: string[];
  slots: { busy: number; total: number; queued: number };
  queueTimeout: number;
  /** The threads in which the host has live tasks. */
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
  /** Idempotent: the view with the highest revision for a key is shown. The gateway answers with that revision. */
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

/** A delayed job by which the gateway checks on an input that it has sent to a host. */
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
  /** What `call` resolves with goes back to the host, and so does a `ChatError`. */
  serve(handlers: { call(from: Caller, call: Call): Promise<unknown>; reminder(due: Reminder): Promise<void> }): void;
  /** Resolves once the input is in the host's queue. The same `key` is queued once. */
  send(host: string, key: string, input: Input): Promise<void>;
  isWaiting(host: string, key: string): Promise<boolean>;
  /** Removes an input from the host's queue. Resolves with false if the host may have taken it. */
  withdraw(host: string, key: string): Promise<boolean>;
  remind(reminder: Reminder, ms: number): Promise<void>;
  close(): Promise<void>;
}
