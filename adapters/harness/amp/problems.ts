import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Exit } from '../../../src/ports/harness.ts';
import { failureOfExit } from '../../../src/process/exit.ts';
import type { Result } from './wire.ts';

const INSTALL = 'npm install -g @ampcode/cli';
const LOG_IN = 'amp login';

/** Without a key Amp starts a login, prints its private link, and may wait for ever. */
export function problemOfPlainLine(line: string): TaskFailure | undefined {
  return line.startsWith('No API key found')
    ? { code: 'not_logged_in', detail: 'no API key was found', remedy: LOG_IN }
    : undefined;
}

export function problemOfResult({ is_error: failed, error, subtype }: Result): TaskFailure | undefined {
  return failed ? problemOfText(error || subtype || 'Amp gave no reason') : undefined;
}

/** The process ended without a result, or never started. */
export function problemOfEarlyExit(program: string, exit: Exit): TaskFailure {
  if (exit.code === 0) return { code: 'harness_failed', detail: `${program} ended without a result` };
  const problem = failureOfExit(program, exit);
  if (problem.code === 'not_installed') return { ...problem, remedy: INSTALL };
  return problemOfText(problem.detail ?? '');
}

/** The host answers a lost conversation by running the prompt again, which is safe only if nothing has run yet. */
export function onceStarted(problem: TaskFailure): TaskFailure {
  return problem.code === 'conversation_lost' ? { ...problem, code: 'harness_failed' } : problem;
}

/** Amp has no error codes, only words. */
function problemOfText(detail: string): TaskFailure {
  if (/missing API key|\bunauthorized\b|failed: 401\b/i.test(detail)) {
    return { code: 'not_logged_in', detail, remedy: LOG_IN };
  }
  if (/rate.?limit|too many requests|failed: 429\b/i.test(detail)) return { code: 'rate_limited', detail };
  if (/\bthread (\S+ )?(does not exist|not found)|invalid thread URL or ID/i.test(detail)) {
    return { code: 'conversation_lost', detail };
  }
  return { code: 'harness_failed', detail };
}
