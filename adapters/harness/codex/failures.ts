import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Limits, Turn, TurnError } from './wire.ts';

export const INSTALL = 'npm install -g @openai/codex';
const LOG_IN = 'codex login';
/** The CLI has one wording for an unknown UUID, and others for any other text and for an archived conversation. */
const UNKNOWN_CONVERSATION = /no rollout found|invalid (session|thread) id|is archived/i;
const LIMITS = /^(usage|rate|\w+Spend)LimitExceeded$/;

export const LOGGED_OUT: TaskFailure = { code: 'not_logged_in', remedy: LOG_IN };

/** While Codex retries, `message` only counts the attempts, and the cause is in the details. */
export function describeError({ message, additionalDetails }: TurnError): string {
  return message.startsWith('Reconnecting') && additionalDetails ? additionalDetails : message;
}

/** What the CLI has said of the account, which helps to explain a failure. */
export interface Account {
  /** False for a provider with a key of its own, where logging in would mend nothing. */
  usesLogin: boolean;
  limits?: Limits;
}

export function failureOfTurn({ status, error }: Turn, { usesLogin, limits }: Account): TaskFailure | undefined {
  if (status === 'completed') return undefined;
  if (!error) return { code: 'harness_failed', detail: `the turn ended as ${status}` };
  const failure = { code: codeOf(error), detail: describeError(error) || 'the request failed' };
  if (failure.code === 'rate_limited') return { ...failure, resetsAt: limits && resetOf(limits) };
  return failure.code === 'not_logged_in' && usesLogin ? { ...failure, remedy: LOG_IN } : failure;
}

/** An account has a short window and a long one, and can go on only when neither is used up. */
function resetOf({ primary, secondary }: Limits): number | undefined {
  const resets = [primary, secondary].flatMap((window) => (window && window.usedPercent >= 100 ? window.resetsAt : []));
  return resets.length > 0 ? Math.max(...resets) : undefined;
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
  if (name === 'contextWindowExceeded') return 'context_full';
  return status === 429 || LIMITS.test(name) ? 'rate_limited' : 'harness_failed';
}
