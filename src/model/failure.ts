import { z } from 'zod';
import { messageOf } from '../util/strings.ts';

/** Why a task did not succeed. It is stored as a code, so that the wording can change. */
export const TaskFailure = z.object({
  code: z.enum([
    // From a harness adapter.
    'not_installed',
    'not_logged_in',
    'rate_limited',
    'budget_spent',
    'conversation_lost',
    'context_full',
    'harness_failed',
    // From the host.
    'cancelled',
    'ahead_failed',
    'coordinator_ended',
    'cannot_coordinate',
    'queue_timeout',
    'idle_timeout',
    'tool_timeout',
    'daily_budget',
    'access_lost',
    'privilege_lost',
    'workspace_changed',
    'setup_failed',
    'sandbox_failed',
    'collect_failed',
    'storage_failed',
    'bot_stopped',
    'exit_unconfirmed',
    'internal',
  ]),
  /** The cause, in the words of whatever failed. */
  detail: z.string().optional(),
  /** A command to run on the host that mends the cause. */
  remedy: z.string().optional(),
  /** For `rate_limited`: when the limit lifts, in milliseconds since 1970, if the harness said. */
  resetsAt: z.number().optional(),
});
export type TaskFailure = z.infer<typeof TaskFailure>;

/** Ends a run with a known failure. It is thrown, or given as the reason of an abort signal. */
export class TaskAbort extends Error {
  readonly failure: TaskFailure;

  constructor(code: TaskFailure['code'], detail?: string) {
    super(detail ?? code);
    this.failure = { code, detail };
  }
}

export function failureOf(error: unknown, otherwise: TaskFailure['code']): TaskFailure {
  return error instanceof TaskAbort ? error.failure : { code: otherwise, detail: messageOf(error) };
}
