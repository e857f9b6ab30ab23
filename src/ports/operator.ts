import type { FileChange } from '../model/artifact.ts';
import type { Spend } from '../model/spend.ts';
import type { Permission, TaskState, Usage, Verification } from '../model/task.ts';
import type { Attachment, View } from '../model/view.ts';
import type { Collector } from './gc.ts';

/** What the operator's own tools see of the bot, whether it is in their process or behind its socket. All plain JSON. */
export interface OperatorApi extends Collector {
  /**
   * Takes a message as chat would, and resolves when all that it started has ended. When `cancel` aborts, its tasks
   * are cancelled, and it resolves once they have stopped.
   */
  ask(question: OperatorRequest, onScene: (scene: LiveBoard) => void, cancel: AbortSignal): Promise<OperatorReply>;
  status(): Promise<Status>;
}

export interface OperatorRequest {
  /** Any name. Questions under the same name share lanes, conversations and artifacts, as a chat thread does. */
  thread: string;
  text: string;
}

/** How a request's tasks stand while they are live. */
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
  /** It was refused for the way in which it was put. */
  wrongCall?: boolean;
  /** The last board, or the reply. */
  view?: View;
  file?: Attachment;
  tasks: TaskResult[];
}

/** The shapes below are printed by `--json`. Scripts read them, so a field is never renamed or removed. */

export interface TaskResult {
  id: string;
  /** The coordinator that it is a worker of. */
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
