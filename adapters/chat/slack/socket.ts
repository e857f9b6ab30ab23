import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeReceiver } from '@slack/bolt';
import type { Log } from '../../../src/ports/log.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { clientOptions, silentLogger, TIMEOUT_MS } from './client.ts';
import { tokenError } from './errors.ts';
import { createDispatcher } from './proxy.ts';
import type { Payload } from './types.ts';

interface Options {
  appToken: string;
  apiUrl: string;
  log: Log;
  signal: AbortSignal;
  /** The envelope is acknowledged once this resolves. */
  receive(payload: Payload): Promise<void>;
  onReconnected(): void;
  onLost(error: Error): void;
}

interface Connection {
  disconnected: Promise<void>;
}

interface Envelope {
  body?: Payload;
  ack(): Promise<void>;
}

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

/**
 * Resolves once the first socket is open, and replaces each one that closes until `signal` aborts. The SDK can
 * reconnect by itself, but a network failure or a revoked token then ends as an unhandled rejection.
 */
export async function stayConnected(options: Options): Promise<Connection> {
  const first = await connect(options).catch((error: unknown) => {
    throw tokenError('appToken', error);
  });
  return { disconnected: replaceWhenClosed(first, options) };
}

async function replaceWhenClosed(first: Connection, options: Options): Promise<void> {
  const { log, signal, onReconnected, onLost } = options;
  let pauseMs = 0;
  await first.disconnected;
  while (!signal.aborted) {
    const began = Date.now();
    let askedMs = 0;
    try {
      const { disconnected } = await connect(options);
      log.info({}, 'Reconnected to Slack');
      onReconnected();
      await disconnected;
    } catch (cause) {
      if (signal.aborted) return;
      const error = tokenError('appToken', cause);
      if (error.code === 'unauthorised') return onLost(error);
      log.warn({ error: error.message }, 'Could not reconnect to Slack; trying again');
      askedMs = error.retryAfterMs ?? 0;
    }
    // A socket that closes as soon as it opens must back off like one that never opened.
    const lasted = Date.now() - began > LONGEST_PAUSE_MS;
    pauseMs = lasted ? 0 : Math.min(pauseMs * 2 || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    await sleep(Math.max(pauseMs, askedMs), undefined, { signal }).catch(() => undefined);
  }
}

/** One socket. The SDK pings it, and closes it if it falls silent. */
async function connect({ appToken, apiUrl, log, signal, receive }: Options): Promise<Connection> {
  signal.throwIfAborted();
  // Given a dispatcher, the SDK leaves a silent socket's connection open, where it would keep the process alive.
  const cut = new AbortController();
  const dispatcher = createDispatcher(cut.signal);
  // Bolt's `App` is left out because it acknowledges an event before any listener has seen it.
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher,
    logger: silentLogger,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiUrl, dispatcher) },
  });

  client.on('slack_event', async ({ body = {}, ack }: Envelope) => {
    try {
      await receive(body);
      await ack();
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'Left a Slack event unacknowledged');
    }
  });

  const close = (): void => void client.disconnect();
  const release = (): void => {
    signal.removeEventListener('abort', close);
    cut.abort();
  };
  const disconnected = new Promise<void>((resolve) => client.once('disconnected', resolve)).then(release);
  signal.addEventListener('abort', close);

  // The SDK would wait for Slack's greeting for ever.
  const deadline = setTimeout(close, TIMEOUT_MS);
  try {
    // `start` notices a close only after its request for a URL, which can hang while the network is down.
    await Promise.race([client.start(), disconnected.then(() => Promise.reject(new Error('Closed while opening')))]);
    return { disconnected };
  } catch (error) {
    release();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}
