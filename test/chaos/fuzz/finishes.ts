import { runInThisContext } from 'node:vm';

/** It only catches hangs: the inputs are so long that linear work takes milliseconds, and quadratic work far more than this. */
const HANG_MS = 10_000;

/** A test's own time limit cannot interrupt a regular expression. This can. */
export function finishes(work: () => unknown): boolean {
  Object.assign(globalThis, { fuzzedWork: work });
  try {
    runInThisContext('fuzzedWork()', { timeout: HANG_MS });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  }
}
