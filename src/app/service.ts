import type { Outbox } from '../board/outbox/outbox.ts';
import { retryTransient } from '../bot/retry-transient.ts';
import type { Chat, Inbox } from '../ports/chat.ts';
import type { Log } from '../ports/log.ts';
import { pause, unlessAborted } from '../util/timers.ts';
import { logFaults } from './log.ts';
import { aborted } from './signals.ts';

export interface Connection {
  chat: Chat;
  /** What to tell the operator once it has started. */
  greeting(): string;
  link?(): string;
}

/** What a host and a gateway have in common: each is connected to its platforms, then serves until it is closed. */
export interface Service {
  /** `onLost` reports a connection that is gone for good. `signal` ends the retries of the first connection. */
  connect(chat: Chat, onLost: (error: Error) => void, signal?: AbortSignal): Promise<void>;
  serve(): Promise<void>;
  close(): Promise<void>;
}

interface RunOptions {
  loadConnections(): Promise<Connection[]>;
  onReady(connections: readonly Connection[]): Promise<void>;
  stop: AbortSignal;
  /** How long to wait for `close`. What is unfinished by then is settled at the next start, as after a crash. */
  closeMs: number;
  log: Log;
}

/** Runs a service until `stop` aborts. Rejects if a platform cannot be connected, or is lost for good. */
export async function runService(service: Service, options: RunOptions): Promise<void> {
  const { stop } = options;
  const lost = new AbortController();
  const onLost = (error: Error): void => lost.abort(error);
  logFaults(options.log);
  try {
    const connections = await options.loadConnections();
    for (const { chat } of connections) await unlessAborted(service.connect(chat, onLost, stop), stop);
    await service.serve();
    for (const line of new Set(connections.map(({ greeting }) => greeting()))) console.log(line);
    await options.onReady(connections);
    await aborted(AbortSignal.any([stop, lost.signal]));
  } catch (error) {
    if (error !== stop.reason) throw error;
  } finally {
    await Promise.race([service.close(), pause(options.closeMs)]);
  }
  lost.signal.throwIfAborted();
}

/** Opens a platform's connection, and then sends the replies that the last process could not. */
export async function connectPlatform(
  chat: Chat,
  { inbox, outbox, log }: { inbox: Inbox; outbox: Outbox; log: Log },
  onLost: (error: Error) => void,
  signal?: AbortSignal,
): Promise<void> {
  const unsent = await outbox.unsent();
  await connectPatiently(() => chat.start(inbox, onLost), log, signal);
  outbox.resend(unsent);
}

/** One passing fault must not leave an unattended bot down. A wrong address still fails, after about 15 seconds of retries. */
export function connectPatiently<T>(connect: () => Promise<T>, log: Log, signal?: AbortSignal): Promise<T> {
  const onRetry = ({ message }: Error): void => log.warn({ error: message }, 'could not connect; trying again');
  return retryTransient(connect, { retries: 5, onRetry, signal });
}
