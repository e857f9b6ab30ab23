import type { SharedFile, Thread } from '../model/thread.ts';
import type { Attachment, View } from '../model/view.ts';
import type { AppMessage, Click, Message } from './chat.ts';

/** What a gateway and its hosts say to each other. All of it is plain JSON, and may arrive twice or out of order. */

/** Raise it whenever either side would misread the other. */
export const PROTOCOL = 1;

/**
 * Raise it for an addition, which either side then uses only if the other's edition has it. Edition 1 named none.
 * Edition 2 added what `EDITION_2` lists, files as bytes, and a host's `folder`.
 */
export const EDITION = 2;
const EDITION_2: readonly (Input | Call)['kind'][] = [
  'edited',
  'deleted',
  'appMessage',
  'openThread',
  'link',
  'nameOf',
  'threads',
];

/** Whether the other side, which has named this edition, knows an input or a call. */
export function understands(edition: number | undefined, what: Input | Call): boolean {
  const isAddition = EDITION_2.includes(what.kind) || (what.kind === 'attach' && what.file.encoding !== undefined);
  return !isAddition || (edition ?? 1) >= 2;
}

/** The server drops a record that has not been written for this long. */
export const RECORDS_KEPT_MS = 90 * 86_400_000;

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
  /** The ids of its open and its latest tasks, so that a command finds one from any chat. */
  tasks?: string[];
  /** Under `continuous`, all of a direct chat goes to this host once any of it has. */
  directChat?: 'threads' | 'continuous';
  /** Of several hosts with the same schedule, the one that has had it `since` the earliest runs it. */
  schedules?: { name: string; channel: string; since: number }[];
  triggers?: { channel: string; app: string; match?: string }[];
  isLeaving?: boolean;
  edition?: number;
  folder?: Folder;
}

/** Where a host's data folder is. A copy of the folder has the same installation's id, but differs in both of these. */
export interface Folder {
  /** The file system's number for it, which a rename or a new container keeps. */
  inode: string;
  /** A digest of the machine's name and the path, which a restored backup keeps. */
  place: string;
}

/** The gateway's answer to an announcement. Edition 1 gave none. */
export interface Acceptance {
  edition: number;
  /** Changes when the server has lost its data, and with it any call that was waiting. */
  epoch: string;
  /** The host should make a `threads` call. */
  wantsThreads: boolean;
  /** The host's schedules that another host runs. */
  schedulesElsewhere: string[];
  /** Everyone in the gateway's `access`, since a schedule's or a trigger's request does not pass its intake. */
  people: string[];
}

/** From the gateway to a host. */
export type Input =
  | { kind: 'message'; message: Message; hearsReplies: boolean }
  | { kind: 'edited'; message: Message }
  | { kind: 'deleted'; deleted: { platform: string; channel: string; id: string } }
  | { kind: 'appMessage'; message: AppMessage }
  | { kind: 'click'; click: Click }
  | { kind: 'reconnected'; platform: string };

/** From a host to the gateway, or for `reload` and `forget` from a terminal. */
export type Call =
  | { kind: 'announce'; announcement: Announcement }
  /** The threads that the host has open work in, or has lately worked in. */
  | { kind: 'threads'; threads: Thread[] }
  | { kind: 'reload' }
  | { kind: 'forget'; host: string }
  | ChatCall;

export type ChatCall =
  /** Idempotent: the view with the highest revision for a key is shown. The gateway answers with that revision. */
  | { kind: 'show'; thread: Thread; key: string; revision: number; view: View; isEdit?: boolean }
  | { kind: 'attach'; thread: Thread; file: Attachment }
  | { kind: 'openThread'; platform: string; channel: string; key: string; view: View }
  | { kind: 'link'; thread: Thread }
  | { kind: 'nameOf'; platform: string; of: { person: string } | { channel: string } }
  | { kind: 'react'; thread: Thread; messageId: string }
  | { kind: 'history'; thread: Thread; before?: Pick<Message, 'id' | 'at'>; limit: number }
  | { kind: 'download'; platform: string; file: SharedFile; mostBytes: number };

export interface Caller {
  host: string;
  /** The installation's id, which tells two machines apart that were given the same name. */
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
