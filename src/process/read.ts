import type { Child, Exit } from '../ports/harness.ts';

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
