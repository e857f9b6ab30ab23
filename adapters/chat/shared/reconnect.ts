import type { ChatError } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { pause } from '../../../src/util/timers.ts';

export interface Connection {
  closed: Promise<void>;
  /** Resolves if the platform says that it will soon close this socket, which works until then. */
  expiring?: Promise<void>;
}

export interface ConnectionHooks {
  /** Aborting it closes the socket and ends reconnection. */
  signal: AbortSignal;
  log: Log;
  onReconnected(): void;
  onLost(error: Error): void;
}

interface Options extends ConnectionHooks {
  /** The platform's name, for the log. */
  platform: string;
  /** Opens one socket, which must close when `signal` aborts. */
  connect(): Promise<Connection>;
  /** Classifies a failure to connect. `unauthorised` is final, and every other code is retried. */
  toChatError(cause: unknown): ChatError;
}

const MIN_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

/**
 * Resolves once the first socket is open, and rejects if that one fails. From then on it replaces each socket that
 * closes or is about to. The returned `closed` resolves when `signal` has aborted or the credentials have been refused.
 */
export async function stayConnected(options: Options): Promise<Connection> {
  const first = await options.connect().catch((cause: unknown) => {
    throw options.toChatError(cause);
  });
  return { closed: needsReplacing(first).then(() => reconnect(options)) };
}

function needsReplacing({ closed, expiring = closed }: Connection): Promise<void> {
  return Promise.race([closed, expiring]);
}

async function reconnect(options: Options): Promise<void> {
  const { platform, connect, toChatError, signal, log, onReconnected, onLost } = options;
  let backoffMs = 0;
  while (!signal.aborted) {
    const began = performance.now();
    let retryAfterMs = 0;
    try {
      const connection = await connect();
      log.info({}, `Reconnected to ${platform}`);
      onReconnected();
      await needsReplacing(connection);
    } catch (cause) {
      if (signal.aborted) return;
      const error = toChatError(cause);
      if (error.code === 'unauthorised') return onLost(error);
      log.warn({ error: error.message }, `Could not reconnect to ${platform}; trying again`);
      retryAfterMs = error.retryAfterMs ?? 0;
    }
    // Only a long-lived socket resets the backoff. One that closes at once would otherwise cause a tight loop.
    const lasted = performance.now() - began > MAX_BACKOFF_MS;
    backoffMs = lasted ? 0 : Math.min(backoffMs * 2 || MIN_BACKOFF_MS, MAX_BACKOFF_MS);
    await pause(Math.max(backoffMs, retryAfterMs), signal);
  }
}
