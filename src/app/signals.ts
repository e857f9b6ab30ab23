/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = 500;

/**
 * Ctrl-C, SIGTERM and hang-up. `signal` aborts with the name of the first. A further Ctrl-C ends the process at once,
 * and the next start recovers as after a crash.
 */
export class Interrupts {
  #controller = new AbortController();
  #lastAt = Number.NEGATIVE_INFINITY;

  constructor() {
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => this.#onSignal(name));
    // A write past a limit on file size must fail, not end the process. Node ignores the signal for that, but only until
    // execa or write-file-atomic has listened for it.
    process.on('SIGXFSZ', () => {});
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Call it when a Ctrl-C has been dealt with, so that the next one aborts `signal` anew instead of ending the process. */
  rearm(): void {
    if (this.signal.reason === 'SIGINT') this.#controller = new AbortController();
  }

  #onSignal(name: NodeJS.Signals): void {
    if (name === 'SIGINT' && performance.now() - this.#lastAt < ECHO_MS) return;
    if (name === 'SIGINT' && this.signal.aborted) process.exit(1);
    this.#lastAt = performance.now();
    this.#controller.abort(name);
  }
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
