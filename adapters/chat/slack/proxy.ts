import type { FetchFunction } from '@slack/web-api';
import { type buildConnector, type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';

/**
 * An undici dispatcher that uses the environment's proxy, unless NO_PROXY exempts the host. `signal` closes all of its
 * connections, even one upgraded to a WebSocket, which a dispatcher no longer tracks.
 */
export function createDispatcher(signal?: AbortSignal): Dispatcher {
  return new EnvHttpProxyAgent({
    httpProxy: proxyFromEnv('HTTP_PROXY'),
    httpsProxy: proxyFromEnv('HTTPS_PROXY'),
    connect: { signal },
    // The type asks for a port, which the proxy's URL supplies.
    proxyTls: { signal } as buildConnector.BuildOptions,
  });
}

export function fetchThrough(dispatcher: Dispatcher): FetchFunction {
  return async (url, { body, headers, ...init } = {}) => {
    if (typeof body !== 'object') return fetch(url, { ...init, headers, body, dispatcher });
    // An upload is Node's own FormData, which undici's fetch would send as the string "[object FormData]".
    const form = new Response(body);
    const typed = { ...headers, ...Object.fromEntries(form.headers) };
    return fetch(url, { ...init, headers: typed, body: await form.arrayBuffer(), dispatcher });
  };
}

function proxyFromEnv(variable: string): string {
  const value = process.env[variable.toLowerCase()] || process.env[variable];
  if (!value) return '';
  const url = value.includes('://') ? value : `http://${value}`;
  // The value stays out of the error, since it can hold a password.
  if (!URL.canParse(url)) throw new Error(`${variable} must be a URL, such as http://proxy.example.com:3128.`);
  return url;
}
