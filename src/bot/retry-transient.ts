import pRetry, { type Options } from 'p-retry';
import { ChatError } from '../ports/chat.ts';
import { pause } from '../util/timers.ts';

interface RetryOptions extends Pick<Options, 'retries' | 'factor' | 'signal'> {
  /** Gives up if the platform asks for a longer wait than this. */
  longestWaitMs?: number;
  onRetry?(error: ChatError): void;
}

/** Retries a chat call that is safe to repeat. A wait that the platform asks for is added to the backoff. */
export function retryTransient<T>(call: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { longestWaitMs = Number.POSITIVE_INFINITY, onRetry, ...backoff } = options;
  return pRetry(call, {
    ...backoff,
    minTimeout: 500,
    async shouldRetry({ error }) {
      if (!(error instanceof ChatError) || !error.isTransient || (error.retryAfterMs ?? 0) > longestWaitMs)
        return false;
      onRetry?.(error);
      await pause(error.retryAfterMs ?? 0, backoff.signal);
      return true;
    },
  });
}

/** For reading a thread or a file, which a task is waiting for. */
export const READ_RETRIES: RetryOptions = { retries: 2, factor: 4, longestWaitMs: 10_000 };
