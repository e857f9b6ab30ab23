import type { TaskFailure } from '../../../src/model/failure.ts';
import { LONGEST_RETRY_MS, MAX_REFUSALS } from '../shared/failures.ts';
import { failureOfText } from './failures.ts';

/** More than an agent's own limit of tries, if it has one. */
const MAX_FAILURES = 12;

/** Counts the requests to the model that fail in a row. The agent's own retries run, unless they can lead nowhere. */
export class Retries {
  #failures = 0;

  onSuccess(): void {
    this.#failures = 0;
  }

  /** Whether to stop. A login that stays refused needs a person, and compacting has not helped a context that stays full. */
  isHopeless({ code }: TaskFailure): boolean {
    return ++this.#failures >= (code === 'not_logged_in' || code === 'context_full' ? MAX_REFUSALS : MAX_FAILURES);
  }
}

/** The failure, if the agent's next try at the time `at` is too far off to wait for. */
export function failureOfWait(error: string, at: number): TaskFailure | undefined {
  return at - Date.now() > LONGEST_RETRY_MS ? { ...failureOfText(error, 429), resetsAt: at } : undefined;
}
