import { ChatError } from '../../../src/ports/chat.ts';

/** For a look-up that the bot can do without. It resolves with nothing if asking again would not help. */
export function unlessRefused<T>(lookUp: Promise<T>): Promise<T | undefined> {
  return lookUp.catch((error: unknown) => {
    if (error instanceof ChatError && !error.isTransient) return undefined;
    throw error;
  });
}
