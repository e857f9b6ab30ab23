import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { withDeadline } from '../../../src/util/timers.ts';
import { FeishuError, networkError, responseError } from './errors.ts';
import { type Request, routeTo, sdk } from './sdk.ts';

interface Response {
  status?: number;
  headers?: Record<string, string | undefined>;
  data?: unknown;
}

export const TIMEOUT_MS = { usual: 30_000, upload: 120_000 };

/**
 * Makes one HTTP request, and rejects with a `FeishuError` unless Feishu's business code is 0. It resolves with the
 * JSON body, or for a download with `{ data: stream, headers }`. SDK internal: the typed methods expect those two
 * shapes.
 */
export function send<T>(request: Request, token?: string): Promise<T> {
  const ms = request.headers?.['Content-Type'] === 'multipart/form-data' ? TIMEOUT_MS.upload : TIMEOUT_MS.usual;
  const late = new FeishuError('unknown_outcome', 'Feishu did not answer in time');
  return withDeadline({ ms, late, outer: request.signal }, async (signal) => {
    const { status = 200, headers = {}, data } = await fetchResponse({ ...request, signal }, token);
    if (data instanceof Readable && status === 200) return { data, headers } as T;
    const body = data instanceof Readable ? await json(data).catch(() => undefined) : data;
    const { code } = (body ?? {}) as { code?: unknown };
    if (status === 200 && code === 0) return body as T;
    const resetSeconds = Number(headers['x-ogw-ratelimit-reset'] ?? headers['retry-after']);
    throw responseError(status, body, resetSeconds);
  });
}

async function fetchResponse(request: Request, token?: string): Promise<Response> {
  try {
    const config = {
      ...request,
      // The SDK's typed methods would give a GET the body `{}`.
      data: request.method === 'GET' ? undefined : request.data,
      headers: { ...request.headers, ...(token && { Authorization: `Bearer ${token}` }) },
      // With axios's default FormData, a Buffer is sent as a plain field, without the file name that makes it a file.
      env: { FormData },
      ...routeTo(request.url),
      // SDK internal: this flag makes its axios interceptor return the headers with the body.
      $return_headers: true,
    };
    return await sdk.defaultHttpInstance.request<unknown, Response>(config);
  } catch (error) {
    const { response } = error as { response?: Response };
    if (response?.status && response.status >= 300) return response;
    throw networkError(error);
  }
}
