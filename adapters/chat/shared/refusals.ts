import { ChatError } from '../../../src/ports/chat.ts';
import { oneLine } from '../../../src/util/strings.ts';

const EXPLANATION_CHARS = 500;

/** A platform's own explanation of a refusal, to follow ours. */
export function inOwnWords(explanation: unknown): string {
  return typeof explanation === 'string' && explanation ? ` ("${oneLine(explanation, EXPLANATION_CHARS)}")` : '';
}

/** For a look-up that the bot can do without. It resolves with nothing if asking again would not help. */
export function unlessRefused<T>(lookUp: Promise<T>): Promise<T | undefined> {
  return lookUp.catch((error: unknown) => {
    if (error instanceof ChatError && !error.isTransient) return undefined;
    throw error;
  });
}
