import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { Client } from '@larksuiteoapi/node-sdk';
import { withDeadline } from '../../../src/model/waiting.ts';
import { FeishuError, refusalOf, silenceOf } from './errors.ts';
import { agentFor, logger, originOf, sdk } from './sdk.ts';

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
  /** An upload is sent as a form. A download resolves with a stream, as soon as that begins. */
  transfer?: 'upload' | 'download';
  signal?: AbortSignal;
}

interface Response {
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
    this.#client = new sdk.Client({ appId, appSecret, domain: this.origin, logger, disableTokenCache: true });
  }

  send<T>(call: Call, token?: string): Promise<T> {
    const ms = call.transfer === 'upload' ? TIMEOUT_MS.upload : TIMEOUT_MS.usual;
    const late = new FeishuError('unknown_outcome', 'Feishu did not answer in time');
    return withDeadline({ ms, late, outer: call.signal }, async (signal) => {
      const { status = 200, headers = {}, data } = await this.#request({ ...call, signal }, token);
      if (data instanceof Readable && status === 200) return data as T;
      const body = data instanceof Readable ? await json(data).catch(() => undefined) : data;
      const { code } = (body ?? {}) as { code?: unknown };
      if (status === 200 && code === 0) return body as T;
      const resetSeconds = Number(headers['x-ogw-ratelimit-reset'] ?? headers['retry-after']);
      throw refusalOf({ status, code: typeof code === 'number' ? code : undefined, resetSeconds });
    });
  }

  async #request({ method, path, params, data, transfer, signal }: Call, token?: string): Promise<Response> {
    try {
      const agent = agentFor(this.origin);
      const request = {
        method,
        url: path,
        params,
        data,
        signal,
        headers: {
          ...(token && { Authorization: `Bearer ${token}` }),
          ...(transfer === 'upload' && { 'Content-Type': 'multipart/form-data' }),
        },
        responseType: transfer === 'download' ? ('stream' as const) : undefined,
        // A redirect would take the secret to another host.
        maxRedirects: 0,
        // The agent decides on the proxy, so that calls and the socket go by the same rules.
        proxy: false as const,
        httpAgent: agent,
        httpsAgent: agent,
        $return_headers: true,
      };
      return await this.#client.request<Response>(request);
    } catch (error) {
      const { response } = error as { response?: Response };
      if (response?.status && response.status >= 300) return response;
      throw silenceOf(error);
    }
  }
}
