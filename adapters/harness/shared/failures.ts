import { stripVTControlCharacters } from 'node:util';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Exit, Outcome } from '../../../src/ports/harness.ts';

export const CANCELLED: Outcome = { answer: '', failure: { code: 'cancelled' } };

/** Some agents report a failed request to their model in no other way. */
export const EMPTY_TURN: TaskFailure = { code: 'harness_failed', detail: 'the agent neither said nor did anything' };

/** A CLI that means to wait longer than this for its next try has met a limit, and another harness could go on. */
export const LONGEST_RETRY_MS = 5 * 60_000;

/** After a 401 a CLI may renew its token and try again. Some go on for minutes with one that stays refused. */
export const MAX_REFUSALS = 3;

/** How the providers say that a request is larger than the model's context. */
export const FULL_CONTEXT =
  /prompt is too long|context[ _]length[ _]exceeded|exceeds? (the|your|this) .{0,30}(context|maximum number of tokens)|maximum context length|context (window|limit) (is |was )?(exceeded|reached|full)|too large to compact/i;

/** Why a run failed whose process ended without a result, or never started. `install` mends a missing program. */
export function failureOfExit([program]: readonly string[], exit: Exit | undefined, install?: string): TaskFailure {
  if (!exit || exit.code === 0) return { code: 'harness_failed', detail: `${program} ended without a result` };
  const { code, signal, startError, stderr } = exit;
  if (startError === 'ENOENT') return { code: 'not_installed', detail: `${program} was not found`, remedy: install };
  if (startError) return { code: 'harness_failed', detail: `${program} could not start: ${startError}` };
  const ending = signal ? `ended by ${signal}` : `exit code ${code}`;
  const reason = stripVTControlCharacters(stderr).trim();
  return { code: 'harness_failed', detail: reason ? `${reason} (${ending})` : ending };
}
