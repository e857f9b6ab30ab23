import { type Logger, LogLevel, WebClient, type WebClientOptions } from '@slack/web-api';
import type { Dispatcher } from 'undici';
import { createDispatcher, fetchThrough } from './proxy.ts';

export const TIMEOUT_MS = 30_000;

function ignore(): void {}

/** The SDK's lines can quote request headers and whole payloads. Each failure is reported in our own words instead. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** The SDK's own retries post twice after a lost response, and let an old edit overwrite a newer one after a 429. */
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
