import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Turn, TurnError } from './wire.ts';

export const INSTALL = 'npm install -g @openai/codex';
const LOG_IN = 'codex login';
/** The CLI has one wording for an unknown UUID, and others for any other text and for an archived conversation. */
const UNKNOWN_CONVERSATION = /no rollout found|invalid (session|thread) id|is archived/i;
const LIMITS = /^(usage|rate|\w+Spend)LimitExceeded$/;

export const LOGGED_OUT: TaskFailure = { code: 'not_logged_in', remedy: LOG_IN };

/** Whether to stop at once on an error that the CLI may retry, but that needs a person or a long wait. */
export function isFatal(error: TurnError): boolean {
  return codeOf(error) !== 'harness_failed';
}

/** While Codex retries, `message` only counts the attempts, and the cause is in the details. */
export function describeError({ message, additionalDetails }: TurnError): string {
  return message.startsWith('Reconnecting') && additionalDetails ? additionalDetails : message;
}

/** `usesLogin` is false for a provider with a key of its own, where logging in would mend nothing. */
export function failureOfError(error: TurnError, usesLogin: boolean): TaskFailure {
  const failure = { code: codeOf(error), detail: describeError(error) || 'the request failed' };
  return failure.code === 'not_logged_in' && usesLogin ? { ...failure, remedy: LOG_IN } : failure;
}

export function failureOfTurn({ status, error }: Turn, usesLogin: boolean): TaskFailure | undefined {
  if (status === 'completed') return undefined;
  return error ? failureOfError(error, usesLogin) : { code: 'harness_failed', detail: `the turn ended as ${status}` };
}

/** The CLI answered one of our requests with an error. */
export function failureOfRpcError(detail: string): TaskFailure {
  return { code: UNKNOWN_CONVERSATION.test(detail) ? 'conversation_lost' : 'harness_failed', detail };
}

function codeOf({ codexErrorInfo: info = '', message }: TurnError): TaskFailure['code'] {
  const name = typeof info === 'string' ? info : '';
  const status = typeof info === 'string' ? undefined : Object.values(info)[0]?.httpStatusCode;
  const lacksKey = message.startsWith('Missing environment variable');
  if (status === 401 || name === 'unauthorized' || lacksKey) return 'not_logged_in';
  return status === 429 || LIMITS.test(name) ? 'rate_limited' : 'harness_failed';
}
