import type { FileChange } from '../model/artifact.ts';
import type { Spend } from '../model/spend.ts';
import type { TaskState, Verification } from '../model/task.ts';
import type { Text } from '../model/text.ts';
import type { Thread } from '../model/thread.ts';
import type { Row, View } from '../model/view.ts';

/** All of the bot's work, on every platform, as the operator sees it. Plain JSON, masked and translated. */
export interface Overview {
  /** Answers soon, and again whenever the answer changes, until the returned function is called. */
  watch(query: Query, onSight: (sight: QueryResult) => void): () => void;
  /** Presses a button of any thread as the operator, and resolves when its work is done. `id` is the click's own. */
  press(id: string, action: string): Promise<Outcome>;
}

export interface Outcome {
  ok: boolean;
  /** Why not, or whatever else the board does not show. */
  reply?: Text;
}

/** Files and pages count from 0. One past the end means the last, as does no page of a transcript. */
export type Query =
  | { kind: 'threads'; limit: number }
  | { kind: 'thread'; thread: Thread }
  | { kind: 'queue'; limit: number }
  | { kind: 'spend' }
  | { kind: 'compare'; task: string }
  | { kind: 'diff'; task: string; file: number; page: number }
  | { kind: 'transcript'; task: string; page?: number };

export type QueryResult = Threads | Boards | Queue | Spending | Comparison | Diff | Transcript | Unavailable;

/** Newest first. */
export interface Threads {
  kind: 'threads';
  threads: Listing[];
  more: boolean;
  /** How many tasks are running or queued. */
  live: number;
}

/** A thread, by its newest turn. */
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
  turns: { id: string; at: number; people: string[]; board: View; asks: View[] }[];
}

/** A task, seen away from its board. */
export interface Card {
  thread: Thread;
  objective: string;
  harness: string;
  row: Row;
  /** The approval or question that it waits on. */
  asks: View[];
}

export interface Queue {
  kind: 'queue';
  slots: { busy: number; total: number };
  running: Card[];
  queued: Card[];
  /** Those whose artifact waits for a decision. */
  pending: Card[];
  more: boolean;
}

export interface Spending {
  kind: 'spend';
  /** The figures cover the turns of so many days, or only the newest `turns` of them if it is `cut`. */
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
  /** Without those that live on in a follow-up's or a coordinator's artifact. */
  artifacts: number;
  integrated: number;
  pending: number;
}

export interface Comparison {
  kind: 'compare';
  candidates: Candidate[];
}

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
  files: FileChange[];
  file: number;
  lines: DiffLine[];
}

/** `before` and `after` are its line numbers. */
export interface DiffLine {
  kind: 'header' | 'hunk' | 'context' | 'added' | 'removed';
  text: string;
  before?: number;
  after?: number;
}

export interface Transcript extends Paged {
  kind: 'transcript';
  card: Card;
  text: string;
}

interface Unavailable {
  kind: 'unavailable';
  why: Text;
}
