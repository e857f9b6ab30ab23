import { createRequire } from 'node:module';
import type * as Lark from '@larksuiteoapi/node-sdk';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';

/** Importing the SDK takes twice the time and memory that requiring it does. */
export const sdk: typeof Lark = createRequire(import.meta.url)('@larksuiteoapi/node-sdk');

function ignore(): void {}

/** The SDK logs whole requests, the app secret included. Each failure is reported in our own words instead. */
export const silentLogger: Lark.Logger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore };

const ORIGINS: Record<string, string> = { feishu: 'https://open.feishu.cn', lark: 'https://open.larksuite.com' };

export function originOf(domain: string): string {
  const origin = ORIGINS[domain] ?? domain.replace(/\/+$/, '');
  // Given no domain, the SDK would send the secret to its default one.
  if (!/^https?:\/\/./.test(origin)) throw new Error('feishu.domain must be feishu, lark or an http(s) address.');
  return origin;
}

/** A tunnel through the proxy that the environment names for this address, if any. A socket counts as HTTP(S). */
export function agentFor(url: string): HttpsProxyAgent<string> | undefined {
  const proxy = getProxyForUrl(url.replace(/^ws/, 'http'));
  return proxy ? new HttpsProxyAgent(proxy) : undefined;
}
