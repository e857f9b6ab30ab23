import { ChatError } from '../../../src/ports/chat.ts';
import { FeishuError, failedAs, hasCode, STALE_TOKEN } from './errors.ts';
import { type Call, type Credentials, Transport } from './transport.ts';

/** Where a socket may be opened, and how Feishu wants it kept. Times are in seconds. */
export interface Endpoint {
  URL: string;
  ClientConfig: { PingInterval: number };
}

interface Token {
  value: string;
  renewAt: number;
}

const RENEW_EARLY_SECONDS = 180;

/** Feishu's API as one app. A call is one attempt, and one more if the token turns out to be stale. */
export class Api {
  readonly appId: string;
  readonly origin: string;
  readonly #appSecret: string;
  readonly #transport: Transport;
  #token: Token | undefined;
  #renewal: Promise<Token> | undefined;

  constructor(credentials: Credentials) {
    // With an id of any other form the SDK never connects, and never says so.
    if (!/^cli_[0-9a-f]{16}$/i.test(credentials.appId)) {
      throw new ChatError('unauthorised', 'feishu.appId must be cli_ and 16 hexadecimal digits.');
    }
    if (!credentials.appSecret) throw new ChatError('unauthorised', 'feishu.appSecret is empty.');
    this.#transport = new Transport(credentials);
    this.appId = credentials.appId;
    this.origin = this.#transport.origin;
    this.#appSecret = credentials.appSecret;
  }

  /** `path` is what follows `/open-apis`. */
  async call<T>(call: Call): Promise<T> {
    const send = ({ value }: Token): Promise<T> =>
      this.#transport.send({ ...call, path: `/open-apis${call.path}` }, value);
    const token = await this.#currentToken(call.signal);
    try {
      return await send(token);
    } catch (error) {
      if (!hasCode(error, STALE_TOKEN)) throw error;
      token.renewAt = 0;
      return send(await this.#currentToken(call.signal));
    }
  }

  async endpoint(signal: AbortSignal): Promise<Endpoint> {
    const data = { AppID: this.appId, AppSecret: this.#appSecret };
    const call: Call = { method: 'POST', path: '/callback/ws/endpoint', data, signal };
    const { data: endpoint } = await this.#transport.send<{ data?: Endpoint }>(call);
    if (!endpoint?.URL || !endpoint.ClientConfig) throw new FeishuError('unavailable', 'Feishu offered no socket');
    return endpoint;
  }

  async #currentToken(signal?: AbortSignal): Promise<Token> {
    if (this.#token && this.#token.renewAt > Date.now()) return this.#token;
    // A renewal that one caller can abort is not shared with the others.
    if (signal) return this.#renew(signal);
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #renew(signal?: AbortSignal): Promise<Token> {
    const data = { app_id: this.appId, app_secret: this.#appSecret };
    const call: Call = { method: 'POST', path: '/open-apis/auth/v3/tenant_access_token/internal', data, signal };
    try {
      const answer = await this.#transport.send<{ tenant_access_token: string; expire: number }>(call);
      const renewAt = Date.now() + (answer.expire - RENEW_EARLY_SECONDS) * 1000;
      this.#token = { value: answer.tenant_access_token, renewAt };
      return this.#token;
    } catch (error) {
      // Whatever became of this request, the call that needed the token has not been made.
      if (failedAs(error, 'unknown_outcome')) throw new FeishuError('unavailable', (error as Error).message);
      if (failedAs(error, 'rejected')) throw new FeishuError('unauthorised', (error as Error).message);
      throw error;
    }
  }
}

export function messagePath(messageId: string, rest = ''): string {
  return `/im/v1/messages/${encodeURIComponent(messageId)}${rest}`;
}
