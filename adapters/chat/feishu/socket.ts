import type { EventDispatcher, HttpInstance } from '@larksuiteoapi/node-sdk';
import type { Log } from '../../../src/ports/log.ts';
import { pause } from '../../../src/util/timers.ts';
import type { Api, Endpoint } from './api.ts';
import { FeishuError, signInError } from './errors.ts';
import { agentFor, sdk, silentLogger } from './sdk.ts';

interface Options {
  api: Api;
  dispatcher: EventDispatcher;
  log: Log;
  signal: AbortSignal;
  onReconnected(): void;
  onLost(error: Error): void;
}

interface Connection {
  closed: Promise<void>;
}

const PAUSE_MS = { first: 500, longest: 30_000 };
const HANDSHAKE_MS = 15_000;
const LONGEST_PONG_SECONDS = 15;

/**
 * Resolves once the first socket is open, and replaces each one that closes until `signal` aborts. Left to reconnect by
 * itself, the SDK gives up for good when Feishu is merely busy, and waits minutes between its other attempts.
 */
export async function stayConnected(options: Options): Promise<Connection> {
  const first = await connect(options).catch((error: unknown) => {
    throw signInError(error);
  });
  return { closed: first.closed.then(() => reconnect(options)) };
}

async function reconnect(options: Options): Promise<void> {
  const { log, signal, onReconnected, onLost } = options;
  let pauseMs = 0;
  while (!signal.aborted) {
    const began = performance.now();
    let askedMs = 0;
    try {
      const { closed } = await connect(options);
      log.info({}, 'Reconnected to Feishu');
      onReconnected();
      await closed;
    } catch (cause) {
      if (signal.aborted) return;
      const error = signInError(cause);
      if (error.code === 'unauthorised') return onLost(error);
      log.warn({ error: error.message }, 'Could not reconnect to Feishu; trying again');
      askedMs = error.retryAfterMs ?? 0;
    }
    // A socket that closes as soon as it opens backs off like one that never opened.
    const lasted = performance.now() - began > PAUSE_MS.longest;
    pauseMs = lasted ? 0 : Math.min(pauseMs * 2 || PAUSE_MS.first, PAUSE_MS.longest);
    await pause(Math.max(pauseMs, askedMs), signal);
  }
}

/** One socket. The SDK pings it, and closes it if it falls silent. */
async function connect({ api, dispatcher, signal }: Options): Promise<Connection> {
  // Asking for the address ourselves keeps Feishu's reason for a refusal, and tells us which host the proxy rules meet.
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
      // Each ping restarts the SDK's wait for a pong, so a wait that is longer than the interval would never end.
      wsConfig: { pingTimeout: Math.min(LONGEST_PONG_SECONDS, endpoint.ClientConfig.PingInterval * 0.8) },
      onReady: () => resolve({ closed }),
      onReconnecting: end,
      onError: end,
    });
    signal.addEventListener('abort', end);
    client.start({ eventDispatcher: dispatcher }).catch(end);
  });
}

/** Answers the SDK's request for an address. It asks again only if the socket did not open, and is then made to stop. */
function endpointStub(endpoint: Endpoint): HttpInstance {
  const ClientConfig = { ...endpoint.ClientConfig, ReconnectNonce: 0 };
  const answers = [{ code: 0, data: { ...endpoint, ClientConfig } }];
  return { request: async () => answers.pop() ?? { code: -1, data: {} } } as unknown as HttpInstance;
}
