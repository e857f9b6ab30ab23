import { z } from 'zod';
import type { FileChange } from '../model/artifact.ts';
import type { Permission } from '../model/brief.ts';
import type { Spend } from '../model/spend.ts';
import { TASK_ID, type TaskState, type Usage, type Verification } from '../model/task.ts';
import type { Language } from '../model/text.ts';
import { Thread } from '../model/thread.ts';
import { ACTION_CHARS, type Attachment, type View } from '../model/view.ts';
import type { GarbageReport } from './gc.ts';
import type { Query, QueryResult } from './queries.ts';

/** How the terminal and the dashboard use the bot, as an admin of every thread. All results are plain JSON. */
export interface OperatorApi {
  /**
   * Takes a message as chat would, and resolves when all that it started has ended. When `cancel` aborts, its tasks
   * are cancelled, and it resolves once they have stopped.
   */
  ask(request: OperatorRequest, onBoard: (board: LiveBoard) => void, cancel: AbortSignal): Promise<OperatorReply>;
  /** Presses a button of any thread, and resolves when its work is done. A repeated `id` is a replay. */
  press(press: Press): Promise<ReplyResult>;
  /** Takes a message for a thread of any platform, and shows it there. A repeated `id` is a replay. */
  reply(reply: Reply): Promise<ReplyResult>;
  /** Sends comments on an artifact to its harness, as one follow-up. A repeated `id` is a replay. */
  review(review: Review): Promise<ReplyResult>;
  useWorkspace(thread: Thread, name: string): Promise<ReplyResult>;
  /** A file's bytes before or after a task's change, if it has such a file. */
  file(task: string, side: Side, path: string): Promise<Uint8Array | undefined>;
  language(): Language;
  /** Calls `onResult` soon, and again whenever the result changes, until the returned function is called. */
  watch(query: Query, onResult: (result: QueryResult) => void): () => void;
  status(): Promise<Status>;
  gc(options: { dryRun: boolean }): Promise<GarbageReport>;
  /** Reads the config's file again. */
  reload(): Promise<Reloaded>;
}

/** The calls that the socket serves to other processes. */
export type TerminalApi = Pick<OperatorApi, 'ask' | 'status' | 'gc' | 'reload'>;
export type DashboardApi = Omit<OperatorApi, keyof TerminalApi>;

const Id = z.string().regex(/^[\w-]{1,64}$/);
const Words = z.string().regex(/\S/, 'Expected some text');

export const Side = z.enum(['before', 'after']);
export type Side = z.infer<typeof Side>;

/** `thread` is the one on show, for a button that names no task. */
export const Press = z.object({ id: Id, action: z.string().min(1).max(ACTION_CHARS), thread: Thread.optional() });
export type Press = z.infer<typeof Press>;

export const Reply = z.object({ id: Id, thread: Thread, text: Words });
export type Reply = z.infer<typeof Reply>;

/** `first` and `last` are line numbers on that side of the change, and `quote` is those lines of the diff. */
const LineComment = z.object({
  path: z.string(),
  side: Side,
  first: z.int().min(1),
  last: z.int().min(1),
  quote: z.string(),
  text: Words,
});
export type LineComment = z.infer<typeof LineComment>;

/** `text` is about the change as a whole. */
export const Review = z
  .object({ id: Id, task: z.string().regex(TASK_ID), text: z.string(), comments: z.array(LineComment) })
  .refine(({ text, comments }) => text.trim() !== '' || comments.length > 0, 'Expected some text or a comment');
export type Review = z.infer<typeof Review>;

export interface ReplyResult {
  ok: boolean;
  /** The reason for a refusal, or anything else that no board shows. */
  view?: View;
}

/** The top-level keys that have changed, or else why the old config stays. */
export type Reloaded = { file: string; applied: string[]; needsRestart: string[] } | { mistake: string };

export interface OperatorRequest {
  /** Any name. Requests under the same name share lanes, conversations and artifacts, as a chat thread does. */
  thread: string;
  text: string;
  /** A channel in which the thread is opened. Its board and its approvals then go there. */
  post?: string;
}

/** A request's board and open asks, while its tasks are live. */
export interface LiveBoard {
  board: View;
  waiting: PendingAsk[];
}

/** An approval or a question. `allow <id>`, `deny <id>` or `answer <id> <text>` in the same thread answers it. */
export interface PendingAsk {
  id: string;
  isQuestion: boolean;
  view: View;
}

export interface OperatorReply {
  /** Whether the command did what it was asked, or every task succeeded. */
  ok: boolean;
  /** The request was malformed, which makes the exit code 2. */
  wrongCall?: boolean;
  /** The last board, or the reply. */
  view?: View;
  file?: Attachment;
  tasks: TaskResult[];
}

// The shapes below are printed by `--json`. Scripts read them, so a field is never renamed or removed.

export interface TaskResult {
  id: string;
  /** For a worker: its coordinator's id. */
  parent?: string;
  harness: string;
  workspace: string;
  mode: string;
  permission: Permission;
  state: TaskState;
  seconds?: number;
  model?: string;
  effort?: string;
  usage: Usage;
  answer?: string;
  problem?: { code: string; message: string };
  notes: string[];
  artifact?: { state: string; commit: string; partial: boolean; files: FileChange[] };
  verify?: Verification;
}

export interface Status {
  harnesses: {
    name: string;
    installed: boolean;
    version?: string;
    unverified?: boolean;
    running: number;
    maxConcurrent?: number;
  }[];
  slots: { busy: number; total: number };
  running: TaskEntry[];
  queued: TaskEntry[];
  pending: TaskEntry[];
  spendToday: Spend & { budgetUsd?: number };
}

export interface TaskEntry {
  id: string;
  harness: string;
  workspace: string;
  /** When it entered its present state, in ISO 8601. */
  since: string;
  files?: FileChange[];
  quarantined?: boolean;
}
