import { z } from 'zod';
import { Artifact, FileChange, isEmpty } from './artifact.ts';
import { Ask } from './ask.ts';
import { Brief, Steer } from './brief.ts';
import { Destination, Ending } from './destination.ts';
import { TaskFailure } from './failure.ts';
import { Note } from './note.ts';
import { Base, Origin } from './origin.ts';

export const TaskState = z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'timed_out', 'interrupted']);
export type TaskState = z.infer<typeof TaskState>;

/**
 * How far a task's run has got, and so what a restart still has to do. `state` is what people are told. Both change only
 * through `store/transitions.ts`.
 */
export const Phase = z.enum(['queued', 'preparing', 'working', 'collecting', 'verifying', 'done']);
export type Phase = z.infer<typeof Phase>;

/** What a harness did not report is left out: an unknown cost is not a cost of zero. */
export const Usage = z.object({
  costUsd: z.number().optional(),
  turns: z.number().optional(),
  /** Cached input included. */
  inputTokens: z.number().optional(),
  outputTokens: z.number().optional(),
  /** How full the model's context was at the end, from 0 to 1. */
  contextShare: z.number().optional(),
});
export type Usage = z.infer<typeof Usage>;

/** One prompt to a harness. A coordinator's task has several, since it is resumed with its workers' results. */
export const PromptRecord = z.object({
  conversation: z.string().optional(),
  directory: z.string().optional(),
  /** As the harness reported them. */
  model: z.string().optional(),
  effort: z.string().optional(),
  usage: Usage,
  /** What the harness said last, for whoever takes over a task that stopped short. */
  lastWords: z.string().optional(),
});
export type PromptRecord = z.infer<typeof PromptRecord>;

export const Verification = z.object({
  result: z.enum(['passed', 'failed', 'timed_out', 'stopped', 'skipped_readonly', 'skipped_unchanged']),
  output: z.string(),
  /** For a failure: more of the output's end than a row has room for, to give to an agent. */
  longOutput: z.string().optional(),
  /** The checkout was seen to have moved on from what this ran on. */
  stale: z.boolean().optional(),
});
export type Verification = z.infer<typeof Verification>;

/** A workspace as it was at admission. `path` has its links resolved. */
export const WorkspaceRef = z.object({ name: z.string(), path: z.string(), git: z.boolean() });
export type WorkspaceRef = z.infer<typeof WorkspaceRef>;

/** A task's attempts at passing its check, from its first failure on. `stopped` says why some were left unused. */
export const Fixing = z.object({
  attempt: z.number(),
  of: z.number(),
  stopped: z.enum(['base_fails', 'unchanged', 'budget_spent']).optional(),
});
export type Fixing = z.infer<typeof Fixing>;

/** What a row says about other tasks of its thread. It is stored with the task, since a board is drawn from one turn. */
export const Related = z.object({
  /** The other candidates of its request that are in the checkout. */
  rivals: z.array(z.string()).optional(),
  /** The tasks that it builds on, and that were undone after it was integrated. */
  undone: z.array(z.string()).optional(),
  /** The branch that its thread delivers to. */
  destination: Destination.optional(),
  /** For a follow-up that changed nothing: the pending artifact that it started from. */
  waiting: z
    .object({
      task: z.string(),
      files: z.array(FileChange),
      partial: z.boolean(),
      unresolved: z.boolean(),
      verify: Verification.shape.result.optional(),
    })
    .optional(),
});
export type Related = z.infer<typeof Related>;

export const Task = z.object({
  id: z.string(),
  /** The key of the request that admitted it. */
  request: z.string(),
  /** Shared by the candidates of one fan-out, and by their retries. */
  group: z.string(),
  /** The task that delegated this one. */
  parent: z.string().optional(),
  person: z.string(),
  harness: z.string(),
  workspace: WorkspaceRef,
  /** Tasks with the same lane run one after another, and share a conversation. */
  lane: z.string(),
  /** Put in the environment of every process of the task, so that they can be found even after a crash. */
  marker: z.string(),
  brief: Brief,
  base: Base.optional(),
  retryOf: z.string().optional(),
  /** Why it took over from that task, if not because of Retry or Continue. `message` is Send now. */
  retryFor: z.enum(['quota', 'restart', 'message']).optional(),
  /** For a coordinator: the earlier attempts, whose workers are its own. */
  attempts: z.array(z.string()).optional(),

  phase: Phase,
  state: TaskState,
  queuedAt: z.number(),
  startedAt: z.number().optional(),
  endedAt: z.number().optional(),
  origin: Origin.optional(),
  runs: z.array(PromptRecord),
  /** The harness's last words. They are shown while the artifact is still being collected and verified. */
  answer: z.string().optional(),
  failure: TaskFailure.optional(),
  notes: z.array(Note),
  asks: z.array(Ask).optional(),
  steers: z.array(Steer).optional(),
  artifact: Artifact.optional(),
  verification: Verification.optional(),
  fixing: Fixing.optional(),
  /** The files that a person edited in the lane afterwards. `conflicts` are those that the artifact could not take. */
  byHand: z.object({ files: z.array(z.string()), conflicts: z.array(z.string()).optional() }).optional(),
  /** For a Resolve and its follow-ups: the conflicting files in which it kept only one side. */
  oneSided: z.array(z.string()).optional(),
  related: Related.optional(),
  /** Present if the task found that its thread's branch takes no more commits. */
  ending: Ending.optional(),
  /** For a worker: its coordinator has had its result, in a run that succeeded. */
  resultRead: z.boolean().optional(),
  cancelledBy: z.string().optional(),
  retriedAs: z.string().optional(),
  implementedAs: z.string().optional(),
});
export type Task = z.infer<typeof Task>;

export type TaskWithArtifact = Task & { origin: Origin; artifact: Artifact };

/** Five characters with a digit in second place, so that no ordinary word looks like one. */
export const TASK_ID = /^[a-z]\d[a-z\d]{3}$/;

const STATE_AFTER: Partial<Record<TaskFailure['code'], TaskState>> = {
  cancelled: 'cancelled',
  ahead_failed: 'cancelled',
  coordinator_ended: 'cancelled',
  queue_timeout: 'timed_out',
  idle_timeout: 'timed_out',
  tool_timeout: 'timed_out',
  bot_stopped: 'interrupted',
  exit_unconfirmed: 'interrupted',
};

export function stateAfter(failure: TaskFailure | undefined): TaskState {
  return failure ? (STATE_AFTER[failure.code] ?? 'failed') : 'succeeded';
}

export function isLive(task: Task): boolean {
  return task.state === 'queued' || task.state === 'running';
}

/** The task has settled, but a process of it may still be alive. It keeps its slot and its lane until that has gone. */
export function isQuarantined(task: Task): boolean {
  return !isLive(task) && task.phase !== 'done';
}

/** The task is running or quarantined. */
export function holdsLane({ phase }: Task): boolean {
  return phase !== 'queued' && phase !== 'done';
}

/** A coordinator uses no slot, since it could otherwise keep its own workers from ever getting one. */
export function usesSlot({ brief }: Task): boolean {
  return !brief.coordinates;
}

export function busySlots(tasks: readonly Task[]): number {
  return tasks.filter((task) => holdsLane(task) && usesSlot(task)).length;
}

export function hasArtifact(task: Task): task is TaskWithArtifact {
  return task.origin !== undefined && task.artifact !== undefined;
}

/** An artifact is collected before verify runs, but offered only once its task has settled. */
export function offers(task: Task, state: Artifact['state']): boolean {
  return !isLive(task) && task.artifact?.state === state;
}

export function awaitsChecks(task: Task): boolean {
  return offers(task, 'integrated') && task.artifact?.delivery?.checks?.state === 'pending';
}

export function openAsk(task: Task): Ask | undefined {
  const ask = task.asks?.at(-1);
  return isLive(task) && !task.cancelledBy && !ask?.verdict ? ask : undefined;
}

export function failsVerify({ verification }: Task): boolean {
  return verification?.result === 'failed' || verification?.result === 'timed_out';
}

/** Whether the task has changes to show, as opposed to no artifact or an empty one. */
export function hasChanges({ artifact }: Task): boolean {
  return artifact !== undefined && !isEmpty(artifact);
}

/** The tasks whose unfinished work this task's artifact holds, itself included. */
export function unfinishedIn({ id, state, origin }: Task): string[] {
  return [...(origin?.unfinished ?? []), ...(state === 'succeeded' ? [] : [id])];
}

export function isPartial(task: Task): boolean {
  return unfinishedIn(task).length > 0;
}

export function leavesConflict({ notes, oneSided }: Task): boolean {
  return oneSided !== undefined || notes.some(({ code }) => code === 'conflict_remains');
}

/** Whether all of the task's work is on other commits than its own, and so is kept but not offered. */
export function withholdsChanges({ notes, artifact }: Pick<Task, 'notes' | 'artifact'>): boolean {
  return !artifact && notes.some(({ code }) => code === 'other_commit' || code === 'left_commits');
}

/** The state that marks and colours go by. A task shows as succeeded only if its work is whole and no check failed. */
export function shownState(task: Task): TaskState {
  const fallsShort =
    failsVerify(task) || leavesConflict(task) || withholdsChanges(task) || (hasChanges(task) && isPartial(task));
  return task.state === 'succeeded' && fallsShort ? 'failed' : task.state;
}

export function canRetry(task: Task): boolean {
  return !isLive(task) && task.state !== 'succeeded' && task.retriedAs === undefined;
}
