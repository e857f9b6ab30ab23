import { type App, type Receiver, SocketModeReceiver } from '@slack/bolt';
import type { ChatError } from '../../../src/ports/chat.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { type Connection, type ConnectionHooks, stayConnected } from '../shared/reconnect.ts';
import { clientOptions, silentLogger, TIMEOUT_MS } from './client.ts';
import { tokenError } from './errors.ts';
import { createDispatcher } from './proxy.ts';

type Options = ConnectionHooks & { appToken: string; apiUrl: string };

/**
 * A Socket Mode receiver for Bolt that acknowledges an envelope only after the listeners have succeeded, so that Slack
 * resends an event which did not reach the disk. With Bolt's own receiver, an event is acknowledged before they run.
 */
export function createReceiver(options: Options): Receiver {
  let app: App;
  let connection: Connection | undefined;
  return {
    init(boltApp) {
      app = boltApp;
    },
    async start() {
      const toChatError = (cause: unknown): ChatError => tokenError('appToken', cause);
      connection = await stayConnected({
        ...options,
        platform: 'Slack',
        connect: () => connect(app, options),
        toChatError,
      });
    },
    // Aborting `signal` is what closes the socket. This only waits for that.
    stop: async () => connection?.closed,
  };
}

/** Opens one socket. The SDK pings it, and closes it if it falls silent. */
async function connect(app: App, { appToken, apiUrl, log, signal }: Options): Promise<Connection> {
  signal.throwIfAborted();
  // With a custom dispatcher, the SDK leaves a silent socket's TCP connection open, which keeps the process alive.
  const tcp = new AbortController();
  const dispatcher = createDispatcher(tcp.signal);
  // Bolt exposes its Socket Mode client only through this receiver, which is never given the app and so stays idle.
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher,
    logger: silentLogger,
    // The SDK's reconnection turns a network failure or a revoked token into an unhandled rejection.
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiUrl, dispatcher) },
  });

  client.on('slack_event', async ({ body = {}, ack }: { body?: object; ack(): Promise<void> }) => {
    try {
      await app.processEvent({ body, ack: async () => {} });
      await ack();
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'Left a Slack event unacknowledged');
    }
  });

  const expiring = interceptRefresh(client);
  const close = (): void => void client.disconnect();
  const release = (): void => {
    signal.removeEventListener('abort', close);
    tcp.abort();
  };
  const closed = new Promise<void>((resolve) => client.once('disconnected', resolve)).then(release);
  signal.addEventListener('abort', close);

  // The SDK has no timeout for Slack's `hello` message.
  const deadline = setTimeout(close, TIMEOUT_MS);
  try {
    // `start` notices a close only after its request for a URL, which can hang while the network is down.
    await Promise.race([client.start(), closed.then(() => Promise.reject(new Error('Closed while opening')))]);
    return { closed, expiring };
  } catch (error) {
    release();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}

/**
 * Resolves at Slack's first notice of a refresh, and keeps that notice from the SDK. With its reconnection off, the SDK
 * would close the socket at once, and a click that came before the next one opened would be lost.
 */
function interceptRefresh(client: SocketModeReceiver['client']): Promise<void> {
  // SDK internal: every frame reaches the client as this event. The adapter's tests fail if an upgrade changes that.
  const [handleFrame] = client.listeners('ws_message');
  let isExpiring = false;
  return new Promise((resolve) => {
    client.removeAllListeners('ws_message').on('ws_message', (frame: unknown, ...rest: unknown[]) => {
      if (isExpiring || !isRefresh(frame)) return handleFrame?.(frame, ...rest);
      isExpiring = true;
      resolve();
    });
  });
}

function isRefresh(frame: unknown): boolean {
  try {
    const { type, reason } = JSON.parse(String(frame));
    return type === 'disconnect' && (reason === 'warning' || reason === 'refresh_requested');
  } catch {
    return false;
  }
}
