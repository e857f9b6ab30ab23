import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { Client } from '@larksuiteoapi/node-sdk';
import { withDeadline } from '../../../src/util/timers.ts';
import { FeishuError, networkError, responseError } from './errors.ts';
import { agentFor, originOf, sdk, silentLogger } from './sdk.ts';

export interface Credentials {
  appId: string;
  appSecret: string;
  /** `feishu`, `lark` or an address. */
  domain: string;
}

export interface Call {
  method: 'GET' | 'POST' | 'PATCH';
  path: string;
  params?: object;
  data?: object;
  form?: FormData;
  /** The call resolves with a stream of the body, as soon as that begins. */
  streamed?: boolean;
  signal?: AbortSignal;
}

interface Reply {
  status?: number;
  headers?: Record<string, string | undefined>;
  data?: unknown;
}

const TIMEOUT_MS = { usual: 30_000, upload: 120_000 };

/** Makes one HTTP request through the SDK. It fails with a `FeishuError` unless the business code is 0. */
export class Transport {
  readonly origin: string;
  readonly #client: Client;

  constructor({ appId, appSecret, domain }: Credentials) {
    this.origin = originOf(domain);
    // The SDK's own token cache keeps a token that Feishu has rejected, and hides why a request for one failed.
    this.#client = new sdk.Client({
      appId,
      appSecret,
      domain: this.origin,
      logger: silentLogger,
      disableTokenCache: true,
    });
  }

  send<T>(call: Call, token?: string): Promise<T> {
    const ms = call.form ? TIMEOUT_MS.upload : TIMEOUT_MS.usual;
    const late = new FeishuError('unknown_outcome', 'Feishu did not answer in time');
    return withDeadline({ ms, late, outer: call.signal }, async (signal) => {
      const { status = 200, headers = {}, data } = await this.#request({ ...call, signal }, token);
      if (data instanceof Readable && status === 200) return data as T;
      const body = data instanceof Readable ? await json(data).catch(() => undefined) : data;
      const { code } = (body ?? {}) as { code?: unknown };
      if (status === 200 && code === 0) return body as T;
      const resetSeconds = Number(headers['x-ogw-ratelimit-reset'] ?? headers['retry-after']);
      throw responseError({ status, code: typeof code === 'number' ? code : undefined, resetSeconds });
    });
  }

  async #request({ method, path, params, data, form, streamed, signal }: Call, token?: string): Promise<Reply> {
    try {
      const agent = agentFor(this.origin);
      const upload = form && (await encoded(form));
      const request = {
        method,
        url: path,
        params,
        data,
        signal,
        headers: {
          ...(token && { Authorization: `Bearer ${token}` }),
          ...(upload && { 'Content-Type': upload.type }),
        },
        ...(upload && { transformRequest: () => upload.bytes }),
        responseType: streamed ? ('stream' as const) : undefined,
        // A redirect would take the secret to another host.
        maxRedirects: 0,
        // The agent decides on the proxy, so that calls and the socket go by the same rules.
        proxy: false as const,
        httpAgent: agent,
        httpsAgent: agent,
        $return_headers: true,
      };
      return await this.#client.request<Reply>(request);
    } catch (error) {
      const { response } = error as { response?: Reply };
      if (response?.status && response.status >= 300) return response;
      throw networkError(error);
    }
  }
}

/** The SDK would send bytes from memory as a plain field, without the file name that makes them a file. */
async function encoded(form: FormData): Promise<{ type: string; bytes: Buffer }> {
  const body = new Response(form);
  return { type: body.headers.get('content-type') ?? '', bytes: Buffer.from(await body.arrayBuffer()) };
}
