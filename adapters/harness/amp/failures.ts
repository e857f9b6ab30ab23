import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Exit } from '../../../src/ports/harness.ts';
import { FULL_CONTEXT, failureOfExit } from '../shared/failures.ts';
import type { Result } from './wire.ts';

const INSTALL = 'npm install -g @ampcode/cli';
const LOG_IN = 'amp login';

/** Without a key Amp starts a login, prints its private link, and may wait for ever. */
export function failureOfPlainLine(line: string): TaskFailure | undefined {
  return line.startsWith('No API key found')
    ? { code: 'not_logged_in', detail: 'no API key was found', remedy: LOG_IN }
    : undefined;
}

export function failureOfResult({ is_error: failed, error, subtype }: Result): TaskFailure | undefined {
  return failed ? failureOfText(error || subtype || 'Amp gave no reason') : undefined;
}

export function failureOfEarlyExit(command: readonly string[], exit: Exit | undefined): TaskFailure {
  const failure = failureOfExit(command, exit, INSTALL);
  return failure.code === 'harness_failed' && failure.detail ? failureOfText(failure.detail) : failure;
}

/** The host answers a lost conversation by running the prompt again, which is safe only if nothing has run yet. */
export function withoutRerun(failure: TaskFailure): TaskFailure {
  return failure.code === 'conversation_lost' ? { ...failure, code: 'harness_failed' } : failure;
}

/** Amp has no error codes, so a failure is classified by its wording. */
function failureOfText(detail: string): TaskFailure {
  if (/missing API key|\bunauthorized\b|failed: 401\b/i.test(detail)) {
    return { code: 'not_logged_in', detail, remedy: LOG_IN };
  }
  if (/rate.?limit|too many requests|failed: 429\b/i.test(detail)) return { code: 'rate_limited', detail };
  if (FULL_CONTEXT.test(detail)) return { code: 'context_full', detail };
  if (/\bthread (\S+ )?(does not exist|not found)|invalid thread URL or ID/i.test(detail)) {
    return { code: 'conversation_lost', detail };
  }
  return { code: 'harness_failed', detail };
}
