import { stripVTControlCharacters } from 'node:util';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Exit } from '../../../src/ports/harness.ts';

/** Why a harness failed, when how its process ended is all that is known. */
export function failureOfExit(program: string, { code, signal, startError, stderr }: Exit): TaskFailure {
  if (startError === 'ENOENT') return { code: 'not_installed', detail: `${program} was not found` };
  if (startError) return { code: 'harness_failed', detail: `${program} could not start: ${startError}` };
  const ending = signal ? `ended by ${signal}` : `exit code ${code}`;
  const reason = stripVTControlCharacters(stderr).trim();
  return { code: 'harness_failed', detail: reason ? `${reason} (${ending})` : ending };
}
