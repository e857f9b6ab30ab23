import type { EventDispatcher, HttpInstance } from '@larksuiteoapi/node-sdk';
import type { Connection } from '../shared/reconnect.ts';
import type { Api, Endpoint } from './api.ts';
import { FeishuError } from './errors.ts';
import { agentFor, httpInstanceOf, sdk, silentLogger } from './sdk.ts';

const HANDSHAKE_MS = 15_000;
const MAX_PONG_SECONDS = 15;

/**
 * Opens one socket. The SDK pings it, and closes it if it falls silent. The SDK is not allowed to reconnect, because it
 * gives up for good when Feishu is merely busy, and waits minutes between its other attempts.
 */
export async function connect(api: Api, dispatcher: EventDispatcher, signal: AbortSignal): Promise<Connection> {
  // Requesting the URL here keeps Feishu's reason for a refusal, and gives the host to match the proxy rules against.
  const endpoint = await api.endpoint(signal);
  signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    let end = (): void => {};
    const closed = new Promise<void>((settle) => {
      end = settle;
    }).then(() => {
      signal.removeEventListener('abort', end);
      client.close({ force: true });
      reject(new FeishuError('unavailable', "Feishu's socket did not open"));
    });
    const client = new sdk.WSClient({
      appId: api.appId,
      appSecret: 'not sent',
      domain: api.origin,
      httpInstance: endpointStub(endpoint),
      agent: agentFor(endpoint.URL),
      logger: silentLogger,
      handshakeTimeoutMs: HANDSHAKE_MS,
      // SDK internal: each ping restarts the wait for a pong, so a wait longer than the interval would never end.
      wsConfig: { pingTimeout: Math.min(MAX_PONG_SECONDS, endpoint.ClientConfig.PingInterval * 0.8) },
      onReady: () => resolve({ closed }),
      onReconnecting: end,
      onError: end,
    });
    signal.addEventListener('abort', end);
    client.start({ eventDispatcher: dispatcher }).catch(end);
  });
}

/**
 * Answers `WSClient`'s request for a URL with the one already fetched. SDK internal: it asks again, after up to
 * `ReconnectNonce` seconds, only if the socket did not open, and an error code then makes it stop.
 */
function endpointStub(endpoint: Endpoint): HttpInstance {
  const ClientConfig = { ...endpoint.ClientConfig, ReconnectNonce: 0 };
  const answers = [{ code: 0, data: { ...endpoint, ClientConfig } }];
  return httpInstanceOf(async () => answers.pop() ?? { code: -1, data: {} });
}
