import type { Client } from '@larksuiteoapi/node-sdk';
import { ChatError } from '../../../src/ports/chat.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { APP_ID, type Credentials } from './credentials.ts';
import { FeishuError, failedAs, hasCode, STALE_TOKEN } from './errors.ts';
import { httpInstanceOf, originOf, type Request, sdk, silentLogger } from './sdk.ts';
import { send } from './transport.ts';

/** The URL at which a socket may be opened, and the ping interval that Feishu asks for, in seconds. */
export interface Endpoint {
  URL: string;
  ClientConfig: { PingInterval: number };
}

interface Token {
  value: string;
  renewAt: number;
}

const RENEW_EARLY_SECONDS = 180;

/** Feishu's API for one app. Every call is tried once, and once more if the access token turns out to be stale. */
export class Api {
  /** The SDK's typed client. Its methods reject with a `FeishuError`. */
  readonly client: Client;
  readonly appId: string;
  readonly origin: string;
  readonly #appSecret: string;
  #token: Token | undefined;
  #renewal: Promise<Token> | undefined;

  constructor({ appId, appSecret, domain }: Credentials) {
    if (!APP_ID.test(appId)) {
      throw new ChatError('unauthorised', 'feishu.appId must be cli_ and 16 hexadecimal digits.');
    }
    if (!appSecret) throw new ChatError('unauthorised', 'feishu.appSecret is empty.');
    this.appId = appId;
    this.origin = originOf(domain);
    this.#appSecret = appSecret;
    this.client = this.clientWith();
  }

  /** A typed client whose calls `signal` aborts. The SDK's methods take no signal of their own. */
  clientWith(signal?: AbortSignal): Client {
    return new sdk.Client({
      appId: this.appId,
      appSecret: 'not sent',
      domain: this.origin,
      logger: silentLogger,
      // The SDK's token cache keeps a token that Feishu has rejected, and hides why a request for one failed.
      disableTokenCache: true,
      httpInstance: httpInstanceOf((request) => this.#sendWithToken({ ...request, signal })),
    });
  }

  /** A raw request, for a route that has no typed method. `path` is what follows `/open-apis`. */
  call<T>({ path, ...request }: { method: 'GET'; path: string; signal?: AbortSignal }): Promise<T> {
    return this.#sendWithToken({ ...request, url: `${this.origin}/open-apis${path}` });
  }

  /** This request is raw because the SDK makes it only inside `WSClient`. */
  async endpoint(signal: AbortSignal): Promise<Endpoint> {
    const data = { AppID: this.appId, AppSecret: this.#appSecret };
    const url = `${this.origin}/callback/ws/endpoint`;
    const { data: endpoint } = await send<{ data?: Endpoint }>({ method: 'POST', url, data, signal });
    if (!endpoint?.URL || !endpoint.ClientConfig) throw new FeishuError('unavailable', 'Feishu offered no socket');
    return endpoint;
  }

  async #sendWithToken<T>(request: Request): Promise<T> {
    const token = await this.#currentToken(request.signal);
    return send<T>(request, token.value).catch(async (error: unknown) => {
      if (!hasCode(error, STALE_TOKEN)) throw error;
      token.renewAt = 0;
      return send<T>(request, (await this.#currentToken(request.signal)).value);
    });
  }

  async #currentToken(signal?: AbortSignal): Promise<Token> {
    if (this.#token && this.#token.renewAt > Date.now()) return this.#token;
    // A renewal that one caller can abort must not be shared with other callers.
    if (signal) return this.#renew(signal);
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** This request is raw because the SDK's type puts the token under `data`, and Feishu sends it at the top level. */
  async #renew(signal?: AbortSignal): Promise<Token> {
    const data = { app_id: this.appId, app_secret: this.#appSecret };
    const url = `${this.origin}/open-apis/auth/v3/tenant_access_token/internal`;
    try {
      const answer = await send<{ tenant_access_token: string; expire: number }>({ method: 'POST', url, data, signal });
      const renewAt = Date.now() + (answer.expire - RENEW_EARLY_SECONDS) * 1000;
      this.#token = { value: answer.tenant_access_token, renewAt };
      return this.#token;
    } catch (error) {
      // The call that needed the token was never sent, so its outcome is known and it is safe to retry.
      if (failedAs(error, 'unknown_outcome')) throw new FeishuError('unavailable', messageOf(error));
      if (failedAs(error, 'rejected')) throw new FeishuError('unauthorised', messageOf(error));
      throw error;
    }
  }
}

/** The path parameter for a message. The SDK puts it into the URL without escaping it. */
export function messagePath(messageId: string): { message_id: string } {
  return { message_id: encodeURIComponent(messageId) };
}
