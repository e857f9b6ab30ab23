import { createRequire } from 'node:module';
import type * as Lark from '@larksuiteoapi/node-sdk';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';

export type Request = Lark.HttpRequestOptions<unknown> & { url: string; signal?: AbortSignal };

/** Importing the SDK takes twice the time and memory that requiring it does. */
export const sdk: typeof Lark = createRequire(import.meta.url)('@larksuiteoapi/node-sdk');

function ignore(): void {}

/** The SDK logs whole requests, the app secret included, so the adapter reports failures itself. */
export const silentLogger: Lark.Logger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore };

/**
 * An HTTP layer to give to the SDK. SDK internal: the typed methods and `WSClient` call only `request`, with an
 * absolute URL. The adapter's tests run the real SDK, so they fail if an upgrade changes anything marked this way.
 */
export function httpInstanceOf(request: (options: Request) => Promise<unknown>): Lark.HttpInstance {
  return { request } as Lark.HttpInstance;
}

const ORIGINS: Record<string, string> = { feishu: 'https://open.feishu.cn', lark: 'https://open.larksuite.com' };

export function originOf(domain: string): string {
  const origin = ORIGINS[domain] ?? domain.replace(/\/+$/, '');
  // Given no domain, the SDK would send the secret to its default one.
  if (!/^https?:\/\/./.test(origin)) throw new Error('feishu.domain must be feishu, lark or an http(s) address.');
  return origin;
}

/** An agent for the proxy that the environment names for this URL, if any. A ws(s) URL counts as http(s). */
export function agentFor(url: string): HttpsProxyAgent<string> | undefined {
  const proxy = getProxyForUrl(url.replace(/^ws/, 'http'));
  return proxy ? new HttpsProxyAgent(proxy) : undefined;
}

/** The options of an axios request that decide where it may go. */
export function routeTo(url: string): { maxRedirects: 0; proxy: false; httpAgent: unknown; httpsAgent: unknown } {
  const agent = agentFor(url);
  // A redirect would take the secret to another host. Only the agent chooses a proxy, so calls follow the socket's rules.
  return { maxRedirects: 0, proxy: false, httpAgent: agent, httpsAgent: agent };
}
