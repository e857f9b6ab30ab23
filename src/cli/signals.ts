/** Aborts at the first Ctrl-C, SIGTERM or hang-up. Another Ctrl-C ends the process, and the next start tidies up. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      firstAt ??= Date.now();
      // Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm.
      if (name === 'SIGINT' && Date.now() - firstAt > 500) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}
