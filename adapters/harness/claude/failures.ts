import type { TaskFailure } from '../../../src/model/failure.ts';
import { LONGEST_RETRY_MS, MAX_REFUSALS } from '../shared/failures.ts';
import type { Result, Retry } from './wire.ts';

export const INSTALL = 'npm install -g @anthropic-ai/claude-code';
const LOG_IN = 'claude auth login';
/** The CLI has one wording for an unknown UUID, and another for any other text. */
const UNKNOWN_CONVERSATION = /No conversation found|--resume requires a valid session/;
/** The API refused the request, the CLI would not send it, or compacting made no lasting room. */
const OUT_OF_ROOM = ['prompt_too_long', 'blocking_limit', 'rapid_refill_breaker'];

/** What earlier messages said that helps to explain a failure. */
export interface FailureContext {
  /** Where the API key came from, or `none`. */
  keySource?: string;
  /** The CLI's name for the last failed request, such as `rate_limit`. */
  apiError?: string;
  /** How many requests in a row were refused for their login. */
  refusals?: number;
  /** When the limit that has been reached lifts. */
  resetsAt?: number;
}

export function describeRetry({ error_status: status }: Retry): string {
  return status ? `the API answered with status ${status}` : 'the API could not be reached';
}

/** Why not to wait for the CLI's next try: it needs a person, or a long time. */
export function failureOfRetry(retry: Retry, context: FailureContext): TaskFailure | undefined {
  const isLongLimit = retry.error === 'rate_limit' && retry.retry_delay_ms > LONGEST_RETRY_MS;
  if (!isLongLimit && (context.refusals ?? 0) < MAX_REFUSALS) return undefined;
  const resetsAt = context.resetsAt ?? Date.now() + retry.retry_delay_ms;
  return failureOfApi(describeRetry(retry), { ...context, apiError: retry.error, resetsAt });
}

export function failureOfResult(result: Result, context: FailureContext): TaskFailure | undefined {
  if (!result.is_error) return undefined;
  const detail = result.result || result.errors.join('\n') || result.subtype;
  if (result.subtype === 'error_max_budget_usd') return { code: 'budget_spent', detail };
  if (OUT_OF_ROOM.includes(result.terminal_reason ?? '')) return { code: 'context_full', detail };
  if (result.errors.some((error) => UNKNOWN_CONVERSATION.test(error))) return { code: 'conversation_lost', detail };
  return failureOfApi(detail, context);
}

function failureOfApi(detail: string | undefined, { apiError, keySource, resetsAt }: FailureContext): TaskFailure {
  if (apiError === 'rate_limit') return { code: 'rate_limited', detail, resetsAt };
  if (apiError !== 'authentication_failed') return { code: 'harness_failed', detail };
  // A key from either source outranks a login, so logging in would not help.
  const hasOwnKey = keySource === 'ANTHROPIC_API_KEY' || keySource === 'apiKeyHelper';
  return hasOwnKey
    ? { code: 'not_logged_in', detail: `the key from ${keySource} was refused: ${detail}` }
    : { code: 'not_logged_in', detail, remedy: LOG_IN };
}
