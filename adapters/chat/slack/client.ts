import { type Logger, LogLevel, WebClient, type WebClientOptions } from '@slack/web-api';
import type { Dispatcher } from 'undici';
import { createDispatcher, fetchThrough } from './proxy.ts';

export const TIMEOUT_MS = 30_000;

function ignore(): void {}

/** The SDK's log lines can quote tokens and whole payloads, so the adapter reports failures itself. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** Retries are off: the SDK's post twice after a lost response, and can reorder edits after a 429. */
export function clientOptions(apiUrl: string, dispatcher: Dispatcher): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: TIMEOUT_MS,
    fetch: fetchThrough(dispatcher),
  };
}

export function createClient(token: string, apiUrl: string, dispatcher: Dispatcher = createDispatcher()): WebClient {
  return new WebClient(token, { ...clientOptions(apiUrl, dispatcher), logger: silentLogger });
}
