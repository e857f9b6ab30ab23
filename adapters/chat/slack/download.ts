import type { WebClient } from '@slack/web-api';
import { type Dispatcher, fetch, type Response } from 'undici';
import type { SharedFile } from '../../../src/model/thread.ts';
import { ChatError } from '../../../src/ports/chat.ts';
import { readAtMost } from '../shared/streams.ts';
import { networkError, withChatErrors } from './errors.ts';

interface Access {
  client: WebClient;
  dispatcher: Dispatcher;
  botToken: string;
  apiUrl: string;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;

/** Downloads a shared file. Returns undefined if it is larger than `maxBytes`. */
export async function download(
  access: Access,
  { ref, bytes = 0 }: SharedFile,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array | undefined> {
  if (bytes > maxBytes) return undefined;
  const done = new AbortController();
  try {
    const url = await fileUrl(access.client, ref);
    // A linked file, such as one in a cloud drive, has whatever URL its sharer chose, so it is not fetched.
    if (!url || !isTrustedHost(url, access.apiUrl)) throw new ChatError('rejected', 'The file is not stored in Slack');
    const response = await fetchWithRedirects(url, access, AbortSignal.any([signal, done.signal]));
    const refusal = responseError(response);
    if (refusal) throw refusal;
    return response.body ? await readAtMost(response.body, maxBytes) : new Uint8Array();
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ChatError ? error : networkError(error);
  } finally {
    // Close the connection if the body was not read to its end.
    done.abort();
  }
}

export function isTrustedHost({ origin }: URL, apiUrl: string): boolean {
  const api = new URL(apiUrl);
  const fileHost = api.hostname === 'slack-gov.com' ? 'https://files.slack-gov.com' : 'https://files.slack.com';
  return origin === fileHost || origin === api.origin;
}

/** `ref` is the file's URL, or its id if the message carried no URL. */
async function fileUrl(client: WebClient, ref: string): Promise<URL | null> {
  if (URL.canParse(ref)) return new URL(ref);
  const { file } = await withChatErrors(() => client.files.info({ file: ref }));
  return URL.parse(file?.url_private_download ?? file?.url_private ?? '');
}

/** Follows redirects manually, so that the token goes only to trusted hosts. */
async function fetchWithRedirects(
  first: URL,
  { dispatcher, botToken, apiUrl }: Access,
  signal: AbortSignal,
): Promise<Response> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers = isTrustedHost(url, apiUrl) ? { authorization: `Bearer ${botToken}` } : undefined;
    const response = await fetch(url, { headers, redirect: 'manual', dispatcher, signal });
    const location = response.headers.get('location');
    if (!REDIRECTS.includes(response.status) || !location) return response;
    await response.body?.cancel();
    const next = URL.parse(location, url.href);
    if (!next || ![url.protocol, 'https:'].includes(next.protocol)) break;
    url = next;
  }
  throw new ChatError('rejected', 'Slack redirected the download too often, or to an unsafe address');
}

function responseError({ status, headers }: Response): ChatError | undefined {
  // Slack answers a token that may not read the file with its login page. A real HTML file comes as an attachment.
  const isPage =
    /^text\/html/i.test(headers.get('content-type') ?? '') &&
    !/^attachment/i.test(headers.get('content-disposition') ?? '');
  if (status === 401 || status === 403 || (status === 200 && isPage)) {
    return new ChatError(
      'unauthorised',
      'Slack asked for a login instead of sending the file. The app needs files:read',
    );
  }
  if (status === 200) return undefined;
  const code = status === 429 ? 'rate_limited' : status >= 500 ? 'unavailable' : 'rejected';
  return new ChatError(code, `Slack answered HTTP ${status}`, Number(headers.get('retry-after')) * 1000 || undefined);
}
