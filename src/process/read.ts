import type { Child, Exit } from '../ports/harness.ts';
import { unlessAborted } from '../util/timers.ts';

/**
 * Hands over a child's lines and resolves with its exit. If `givenUp` comes first it resolves with `undefined`,
 * hands over nothing more, and leaves the process to whoever owns its tree.
 */
export async function readUntil(
  child: Child,
  givenUp: Promise<undefined>,
  onLine: (line: string) => void,
): Promise<Exit | undefined> {
  let isListening = true;
  const read = async (): Promise<Exit> => {
    for await (const line of child.lines) {
      if (!isListening) break;
      onLine(line);
    }
    return child.exit;
  };
  try {
    return await Promise.race([read(), givenUp]);
  } finally {
    isListening = false;
  }
}

/** Closes a child's input, hands over its lines and resolves with its exit. An abort rejects, and does not stop the child. */
export function readToEnd(child: Child, signal: AbortSignal, onLine: (line: string) => void): Promise<Exit> {
  child.endInput();
  const read = async (): Promise<Exit> => {
    for await (const line of child.lines) onLine(line);
    return child.exit;
  };
  return unlessAborted(read(), signal);
}
