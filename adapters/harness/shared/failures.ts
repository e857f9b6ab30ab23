import { stripVTControlCharacters } from 'node:util';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Exit, Outcome } from '../../../src/ports/harness.ts';

export const CANCELLED: Outcome = { answer: '', failure: { code: 'cancelled' } };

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
