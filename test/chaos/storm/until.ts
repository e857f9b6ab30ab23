import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves with the first thing that `look` finds. It never fails: what did not come about is for the audit to judge. */
export async function until<T>(look: () => T, patienceMs = 120_000): Promise<T> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const found = look();
    if (found || performance.now() > deadline) return found;
    await sleep(20);
  }
}
