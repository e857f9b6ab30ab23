import { WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } from '@slack/web-api';
import { ChatError, type ChatErrorCode } from '../../../src/ports/chat.ts';
import { inOwnWords } from '../shared/refusals.ts';

const CONTENT_REFUSED = [
  'msg_too_long',
  'msg_blocks_too_long',
  'invalid_blocks',
  'invalid_blocks_format',
  'block_mismatch',
];

/** Slack's error codes by meaning. Any other code maps to `rejected`, which is not retried. */
const SLACK_CODES: [ChatErrorCode, string[]][] = [
  ['rate_limited', ['ratelimited', 'rate_limited']],
  ['unavailable', ['service_unavailable', 'update_failed', 'request_timeout', 'team_added_to_org']],
  ['unknown_outcome', ['internal_error', 'fatal_error']],
  ['message_gone', ['message_not_found', 'cant_update_message', 'edit_window_closed']],
  ['thread_gone', ['channel_not_found', 'not_in_channel', 'is_archived', 'is_inactive', 'thread_not_found']],
  ['thread_gone', ['restricted_action', 'restricted_action_thread_locked', 'cannot_reply_to_message']],
  ['unauthorised', ['invalid_auth', 'not_authed', 'token_revoked', 'token_expired', 'not_allowed_token_type']],
  ['unauthorised', ['missing_scope', 'account_inactive', 'team_disabled', 'user_removed_from_team']],
];

/** Network errors that occur before the request is sent, so that a retry cannot post twice. */
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_PRX_CONN'];

const TOKENS = {
  botToken: 'the bot token, which starts with xoxb-',
  appToken: 'an app-level token with connections:write, which starts with xapp-',
};

export async function withChatErrors<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw toChatError(error);
  }
}

/** Builds the message from Slack's answer alone, because the SDK's message can quote a header that holds a token. */
export function toChatError(error: unknown): ChatError {
  if (error instanceof ChatError) return error;
  if (error instanceof WebAPIRateLimitedError) {
    return new ChatError('rate_limited', 'Slack is limiting the rate of calls', error.retryAfter * 1000);
  }
  if (error instanceof WebAPIHTTPError) {
    const code = error.statusCode >= 500 && error.statusCode !== 503 ? 'unknown_outcome' : 'unavailable';
    return new ChatError(code, `Slack answered HTTP ${error.statusCode}`);
  }
  if (error instanceof WebAPIRequestError) return networkError(error.original);
  const slackCode = slackCodeOf(error);
  if (!slackCode) return new ChatError('unknown_outcome', 'Slack gave no usable answer');
  const [code = 'rejected'] = SLACK_CODES.find(([, known]) => known.includes(slackCode)) ?? [];
  return new ChatError(code, `Slack answered ${slackCode}${explanationOf(error as WebAPIPlatformError)}`);
}

/** Slack names the scope that is missing, and says which block it refused and why. */
function explanationOf({ data }: WebAPIPlatformError): string {
  const { needed, errors = [] } = data as { needed?: string; errors?: string[] };
  return inOwnWords(
    [needed && `needs ${needed}`, errors, data.response_metadata?.messages].flat().filter(Boolean).join('; '),
  );
}

export function networkError(error: unknown): ChatError {
  let root = error instanceof Error ? error : new Error();
  const codes: unknown[] = [];
  while (root.cause instanceof Error) {
    root = root.cause;
    codes.push((root as NodeJS.ErrnoException).code);
  }
  const [, status] = /^Proxy response \((\d+)\)/.exec(root.message) ?? [];
  if (status) return new ChatError('unavailable', `The proxy refused the way to Slack (HTTP ${status})`);
  const reason = codes.find((code) => typeof code === 'string') ?? root.name;
  const code = NEVER_SENT.includes(reason) ? 'unavailable' : 'unknown_outcome';
  return new ChatError(code, `Slack did not answer (${reason})`);
}

/** One line for the operator about a failure to sign in, naming the config key to look at. */
export function tokenError(key: keyof typeof TOKENS, error: unknown): ChatError {
  const { code, message, retryAfterMs } = toChatError(error);
  const advice =
    code === 'unauthorised'
      ? `slack.${key} must be ${TOKENS[key]}`
      : `Check the network, HTTPS_PROXY, slack.apiUrl and slack.${key}`;
  return new ChatError(code, `${message}. ${advice}.`, retryAfterMs);
}

export function isContentRefused(error: unknown): boolean {
  return CONTENT_REFUSED.includes(slackCodeOf(error) ?? '');
}

export function slackCodeOf(error: unknown): string | undefined {
  // When a response is not JSON, such as a proxy's error page, the SDK puts the whole body in `error`.
  return error instanceof WebAPIPlatformError && /^\w+$/.test(error.data.error) ? error.data.error : undefined;
}
