import { z } from 'zod';
import type { FileChange } from '../model/artifact.ts';
import type { FileFacts } from '../model/patch.ts';
import type { Spend } from '../model/spend.ts';
import { TASK_ID, type TaskState, type Verification } from '../model/task.ts';
import type { Text } from '../model/text.ts';
import { Thread } from '../model/thread.ts';
import type { Row, View } from '../model/view.ts';

const task = z.string().regex(TASK_ID);
const index = z.int().min(0);
const limit = z.int().min(1).max(100_000);

/** What the dashboard can watch. Files and pages count from 0. An index that is too high or absent means the last. */
export const Query = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('threads'), limit }),
  z.object({ kind: z.literal('thread'), thread: Thread }),
  z.object({ kind: z.literal('queue'), limit }),
  z.object({ kind: z.literal('spend') }),
  z.object({ kind: z.literal('compare'), task }),
  z.object({ kind: z.literal('diff'), task, file: index, page: index, whole: z.boolean().optional() }),
  z.object({ kind: z.literal('transcript'), task, page: index.optional() }),
]);
export type Query = z.infer<typeof Query>;

export type QueryResult = Threads | Boards | Queue | Spending | Comparison | Diff | Transcript | Unavailable;

/** Newest first. */
export interface Threads {
  kind: 'threads';
  threads: Listing[];
  more: boolean;
  /** How many tasks are running or queued. */
  live: number;
  /** What a new thread can choose from, the default first. */
  workspaces: string[];
}

/** A thread in the list, described by its newest turn. */
export interface Listing {
  thread: Thread;
  title: string;
  at: number;
  state?: TaskState;
}

/** A thread's recent turns, and older ones that have a pending artifact. Oldest first. */
export interface Boards {
  kind: 'thread';
  thread: Thread;
  title: string;
  /** The channel's name, if it is known. */
  channel?: string;
  turns: { id: string; at: number; people: Text[]; board: View; asks: View[] }[];
}

/** A task's row, with what is needed to show it outside its board. */
export interface Card {
  thread: Thread;
  objective: string;
  harness: string;
  workspace: string;
  row: Row;
  /** The approval or question that it waits on. */
  asks: View[];
}

export interface Queue {
  kind: 'queue';
  slots: { busy: number; total: number };
  running: Card[];
  /** In the order in which they will start. */
  queued: Card[];
  /** Tasks whose artifact waits for a decision. Each keeps its place while the query is watched, even once decided. */
  pending: Card[];
  more: boolean;
}

export interface Spending {
  kind: 'spend';
  /** The figures cover the last `days` days or, if `cut` is set, only the newest `turns` turns. */
  window: { days: number; turns: number; cut: boolean };
  today: Spend & { budgetUsd?: number };
  harnesses: Tally[];
}

/** One harness's settled tasks. */
export interface Tally {
  harness: string;
  tasks: number;
  succeeded: number;
  spend: Spend;
  /** Leaves out artifacts that became part of a follow-up's or a coordinator's. */
  artifacts: number;
  integrated: number;
  pending: number;
}

export interface Comparison {
  kind: 'compare';
  candidates: Candidate[];
}

/** A candidate's newest artifact. Its time and cost include the tasks that led to that. */
export interface Candidate extends Card {
  verify?: Verification['result'];
  ms?: number;
  /** Absent if the harness reported none. */
  costUsd?: number;
  files: FileChange[];
}

export interface Paged {
  page: number;
  pages: number;
}

/** One page of one file of an artifact. */
export interface Diff extends Paged {
  kind: 'diff';
  card: Card;
  /** The fan-out's candidates that have changes, this one included. `file` is where each has the open file. */
  candidates: { id: string; harness: string; file: number }[];
  commit: string;
  files: (FileChange & FileFacts)[];
  file: number;
  lines: DiffLine[];
  /** The open file has no lines, because it or its diff is larger than this. */
  overMb?: number;
  /** Whether the file has unchanged lines to ask for, and whether `lines` has them all. */
  canExpand: boolean;
  whole: boolean;
  /** What the changed lines now end in, if they all ended in the other. */
  lineEndings?: 'LF' | 'CRLF';
}

/** `before` and `after` are the line's numbers in the old and the new file. */
export interface DiffLine {
  kind: 'hunk' | 'context' | 'added' | 'removed';
  text: string;
  /** It is the file's last line, and no newline follows. */
  unended?: boolean;
  before?: number;
  after?: number;
}

export interface Transcript extends Paged {
  kind: 'transcript';
  card: Card;
  text: string;
  /** How the task ended, in words. The text has only a code for it. */
  outcome?: Text;
}

interface Unavailable {
  kind: 'unavailable';
  why: Text;
}
