import { z } from 'zod';
import { Artifact } from './artifact.ts';

export const Permission = z.enum(['readonly', 'edit', 'danger']);
export type Permission = z.infer<typeof Permission>;

export const TaskState = z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'timed_out', 'interrupted']);
export type TaskState = z.infer<typeof TaskState>;

/** Why a task did not succeed. It is stored as a code, so that the wording can change. */
export const Problem = z.object({
  code: z.enum([
    // From a harness adapter.
    'not_installed',
    'not_logged_in',
    'rate_limited',
    'budget_spent',
    'conversation_lost',
    'harness_failed',
    // From the host.
    'cancelled',
    'ahead_failed',
    'queue_timeout',
    'idle_timeout',
    'tool_timeout',
    'daily_budget',
    'workspace_changed',
    'setup_failed',
    'collect_failed',
    'storage_failed',
    'bot_stopped',
    'exit_unconfirmed',
    'internal',
  ]),
  /** The cause, in the words of whatever failed. */
  detail: z.string().optional(),
  /** A command that mends it, to be run on the host. */
  remedy: z.string().optional(),
});
export type Problem = z.infer<typeof Problem>;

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
