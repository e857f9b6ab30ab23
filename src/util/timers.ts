/** Node fires a timer that is longer than this at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const FEWEST_STEPS = 4;
const LONGEST_STEP_MS = 10_000;

export function after(ms: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(Math.max(0, ms), LONGEST_TIMER_MS));
}

export interface Countdown {
  restart(): void;
  stop(): void;
}

/** A time limit that does not run while the machine sleeps. It counts in steps, and a sleep is just one long step. */
export function countdown(ms: number, action: () => void): Countdown {
  const steps = Math.max(FEWEST_STEPS, Math.ceil(ms / LONGEST_STEP_MS));
  let left = steps;
  const timer = setInterval(
    () => {
      if (--left > 0) return;
      clearInterval(timer);
      action();
    },
    Math.ceil(ms / steps),
  );
  return {
    restart() {
      left = steps;
      timer.refresh();
    },
    stop: () => clearInterval(timer),
  };
}

/** Resolves after `ms`, or early when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return;
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = after(ms, end);
    signal?.addEventListener('abort', end);
  });
}

/** Stops waiting for work that cannot itself be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Gives `work` a signal that aborts with `late` after `ms`, or along with `outer`. A failure then has that reason. */
export async function withDeadline<T>(
  { ms, late, outer }: { ms: number; late: Error; outer?: AbortSignal },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  const limit = countdown(ms, () => deadline.abort(late));
  const signal = outer ? AbortSignal.any([outer, deadline.signal]) : deadline.signal;
  try {
    return await work(signal);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    limit.stop();
  }
}
