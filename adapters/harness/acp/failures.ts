import { RequestError } from '@agentclientprotocol/sdk';
import { failureOf, type TaskFailure } from '../../../src/model/failure.ts';
import type { Exit } from '../../../src/ports/harness.ts';
import { clip } from '../../../src/util/strings.ts';
import { FULL_CONTEXT, failureOfExit } from '../shared/failures.ts';
import type { InitializeResult } from './wire.ts';

const DETAIL_CHARS = 4000;
const AUTH_REQUIRED = -32000;

// Failures are classified by wording, because most agents pass on the provider's message without its status.
const LOGGED_OUT =
  /\b(status|code|http)\W{0,3}401\b|unauthori[sz]ed|unauthenticated|authentication[ _](error|failed|required)|not logged in|(invalid|incorrect|missing|expired) (x-)?api[ _-]?key|api[ _-]?key (is )?(not valid|invalid|missing|expired)/i;
const RATE_LIMITED =
  /\b(status|code|http)\W{0,3}429\b|rate[ _-]?limit|too many requests|resource[ _](has been )?exhausted|usage limit|quota[ _]exceeded|insufficient[ _]quota|exceeded your (current )?quota/i;

const STOPS = new Map<string | undefined, string>([
  ['max_tokens', 'the agent stopped at its limit of tokens'],
  ['max_turn_requests', 'the agent stopped at its limit of turns'],
  ['refusal', 'the model refused to go on'],
  ['cancelled', 'the agent cancelled its own turn'],
]);

export function failureOfText(text: string, status?: number): TaskFailure {
  const detail = clip(text, DETAIL_CHARS);
  if (status === 429) return limited(detail);
  if (status === 401 || LOGGED_OUT.test(detail)) return { code: 'not_logged_in', detail };
  if (RATE_LIMITED.test(detail)) return limited(detail);
  return { code: FULL_CONTEXT.test(detail) ? 'context_full' : 'harness_failed', detail };
}

function limited(detail: string): TaskFailure {
  // Gemini CLI adds this to the provider's message.
  const seconds = /Suggested retry after (\d{1,9})/.exec(detail)?.[1];
  return { code: 'rate_limited', detail, ...(seconds && { resetsAt: Date.now() + Number(seconds) * 1000 }) };
}

export function needsAuthentication(error: unknown): boolean {
  return error instanceof RequestError && error.code === AUTH_REQUIRED;
}

export function failureOfError(error: unknown, status?: number): TaskFailure {
  if (!(error instanceof RequestError)) return failureOf(error, 'harness_failed');
  const { details } = Object(error.data) as { details?: unknown };
  const text = [error.message, typeof details === 'string' && details].filter(Boolean).join(': ');
  // Gemini CLI uses the HTTP status as the error's code.
  const code = error.code === AUTH_REQUIRED ? 401 : error.code;
  return failureOfText(text.replace(/^Internal error: /, ''), status ?? code);
}

export function failureOfStop(stopReason: string | undefined, stopsWhenFull = false): TaskFailure | undefined {
  if (stopsWhenFull && stopReason === 'max_tokens')
    return { code: 'context_full', detail: 'the next request would not fit' };
  const detail = STOPS.get(stopReason);
  return detail === undefined ? undefined : { code: 'harness_failed', detail };
}

export function failureOfEarlyExit(command: readonly string[], exit: Exit | undefined): TaskFailure {
  const failure = failureOfExit(command, exit);
  return exit && exit.code !== 0 && LOGGED_OUT.test(exit.stderr) ? { ...failure, code: 'not_logged_in' } : failure;
}

/** The command in an agent's own advice, such as "Run `kimi login` in the terminal". */
export function loginCommandOf({ authMethods }: InitializeResult): string | undefined {
  return authMethods.map(({ description }) => /\brun `([\w ./-]{1,80})`/i.exec(description)?.[1]).find(Boolean);
}
