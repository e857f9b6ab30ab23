import { ChatError, type ChatErrorCode } from '../../../src/ports/chat.ts';
import { inOwnWords } from '../shared/refusals.ts';

/** Its message is built from Feishu's answer alone, because the SDK's errors hold the whole request, secret included. */
export class FeishuError extends ChatError {
  readonly feishuCode: number | undefined;

  constructor(code: ChatErrorCode, message: string, feishuCode?: number, retryAfterMs?: number) {
    super(code, message, retryAfterMs);
    this.feishuCode = feishuCode;
  }
}

export const STALE_TOKEN: readonly number[] = [99991663, 99991665];
export const TOO_COMPLEX: readonly number[] = [230025, 230099, 200860, 300305];
export const SENSITIVE: readonly number[] = [230022, 230028];
export const NO_SCOPE: readonly number[] = [99991672, 230027];
export const NO_TOPICS: readonly number[] = [230071, 230072];

const KNOWN_CODES: [codes: readonly number[], code: ChatErrorCode, meaning: string][] = [
  [[99991403], 'quota_spent', "the tenant's API calls for this month are spent, until the 1st or a change of plan"],
  [[99991400, 230020, 11232], 'rate_limited', 'too many calls'],
  [[1, 200810, 1000040343], 'unavailable', 'it is busy'],
  [[1000040350], 'unavailable', 'the app has too many connections'],
  [[230049], 'unknown_outcome', 'the message is still being sent'],
  [[230011, 230110], 'message_gone', 'the message was recalled or deleted'],
  [[230031], 'message_gone', 'the card is more than 14 days old'],
  [
    [230050, 230054, 230111],
    'message_gone',
    'the message is hidden from the bot, takes no reply or will self-destruct',
  ],
  [[230013], 'thread_gone', "the person is outside the app's Availability"],
  [[230038], 'thread_gone', 'the bot may not write to a person in another organisation'],
  [[230002, 230018, 230019, 230035, 232009], 'thread_gone', 'the bot may no longer write there'],
  [[99991672], 'unauthorised', 'the app lacks a scope'],
  [[230027], 'unauthorised', 'the app lacks a scope, or the group is external and the app is not shared externally'],
  [[230006, 11205], 'unauthorised', "the app's bot ability is off"],
  [[99991401], 'unauthorised', "this address is not on the app's IP allow-list"],
  [STALE_TOKEN, 'unauthorised', 'the access token is not accepted'],
  [[10003, 10014, 10015, 403, 514, 1000040344, 1000040345], 'unauthorised', 'the app id or secret is wrong'],
  [[1000040351], 'unauthorised', 'the app belongs to the other of Feishu and Lark'],
  [TOO_COMPLEX, 'rejected', 'the card is too big or is malformed'],
  [SENSITIVE, 'rejected', "the tenant's content rules forbid it"],
];

/** Network errors that occur before the request is sent, so that a retry cannot post twice. */
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'ENETUNREACH', 'EHOSTUNREACH'];

/** `body` has Feishu's business code. An error page from a proxy has none. */
export function responseError(status: number, body: unknown, resetSeconds: number): FeishuError {
  const { code: given, msg } = (body ?? {}) as { code?: unknown; msg?: unknown };
  const code = typeof given === 'number' ? given : undefined;
  const waitMs = resetSeconds ? resetSeconds * 1000 : undefined;
  const [, known, meaning] = KNOWN_CODES.find(([codes]) => code !== undefined && codes.includes(code)) ?? [];
  if (known) return new FeishuError(known, `Feishu answered ${code}: ${meaning}${inOwnWords(msg)}`, code, waitMs);
  return new FeishuError(
    byStatus(status, code),
    `Feishu answered ${code || `HTTP ${status}`}${inOwnWords(msg)}`,
    code,
    waitMs,
  );
}

function byStatus(status: number, code: number | undefined): ChatErrorCode {
  if (status === 429) return 'rate_limited';
  if (status >= 500) return status === 503 ? 'unavailable' : 'unknown_outcome';
  if (code) return 'rejected';
  return status < 300 ? 'unknown_outcome' : 'unavailable';
}

export function networkError(error: unknown): FeishuError {
  const { code } = (error ?? {}) as NodeJS.ErrnoException;
  const reason = typeof code === 'string' && /^[A-Z_]+$/.test(code) ? code : 'no reason given';
  const outcome = NEVER_SENT.includes(reason) ? 'unavailable' : 'unknown_outcome';
  return new FeishuError(outcome, `Feishu did not answer (${reason})`);
}

export function hasCode(error: unknown, codes: readonly number[]): boolean {
  return error instanceof FeishuError && codes.includes(error.feishuCode ?? 0);
}

export function failedAs(error: unknown, code: ChatErrorCode): boolean {
  return error instanceof ChatError && error.code === code;
}

/** One line for the operator about a failure to sign in, naming the config keys to look at. */
export function signInError(error: unknown): ChatError {
  const { code, message, retryAfterMs } = error instanceof ChatError ? error : networkError(error);
  if (code === 'quota_spent') return new ChatError(code, `${message}.`);
  const suspects = code === 'unauthorised' ? 'feishu.appId, feishu.appSecret' : 'the network, HTTPS_PROXY';
  return new ChatError(code, `${message}. Check ${suspects} and feishu.domain.`, retryAfterMs);
}
