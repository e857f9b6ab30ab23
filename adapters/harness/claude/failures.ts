import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Result, Retry } from './wire.ts';

export const INSTALL = 'npm install -g @anthropic-ai/claude-code';
const LOG_IN = 'claude auth login';
/** The CLI has one wording for an unknown UUID, and another for any other text. */
const UNKNOWN_CONVERSATION = /No conversation found|--resume requires a valid session/;

/** What earlier messages said that helps to explain a failure. */
export interface FailureContext {
  /** Where the API key came from, or `none`. */
  keySource?: string;
  /** The CLI's name for the last failed request, such as `rate_limit`. */
  apiError?: string;
}

/** Whether to stop at once on an error that the CLI would retry, but that needs a person or a long wait. */
export function isFatal({ error }: Retry): boolean {
  return error === 'authentication_failed' || error === 'rate_limit';
}

export function describeRetry({ error_status: status }: Retry): string {
  return status ? `the API answered with status ${status}` : 'the API could not be reached';
}

export function failureOfRetry(retry: Retry, context: FailureContext): TaskFailure | undefined {
  return isFatal(retry) ? failureOfApi(describeRetry(retry), { ...context, apiError: retry.error }) : undefined;
}

export function failureOfResult(result: Result, context: FailureContext): TaskFailure | undefined {
  if (!result.is_error) return undefined;
  const detail = result.result || result.errors.join('\n') || result.subtype;
  if (result.subtype === 'error_max_budget_usd') return { code: 'budget_spent', detail };
  if (result.errors.some((error) => UNKNOWN_CONVERSATION.test(error))) return { code: 'conversation_lost', detail };
  return failureOfApi(detail, context);
}

function failureOfApi(detail: string | undefined, { apiError, keySource }: FailureContext): TaskFailure {
  if (apiError === 'rate_limit') return { code: 'rate_limited', detail };
  if (apiError !== 'authentication_failed') return { code: 'harness_failed', detail };
  // A key from either source outranks a login, so logging in would not help.
  const hasOwnKey = keySource === 'ANTHROPIC_API_KEY' || keySource === 'apiKeyHelper';
  return hasOwnKey
    ? { code: 'not_logged_in', detail: `the key from ${keySource} was refused: ${detail}` }
    : { code: 'not_logged_in', detail, remedy: LOG_IN };
}
