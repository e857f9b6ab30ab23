import type { Child, Exit } from '../ports/harness.ts';
import { unlessAborted } from '../util/timers.ts';

/** Passes each line to `onLine` and resolves with its exit. An abort rejects, and does not stop the child. */
export function readLines(child: Child, signal: AbortSignal, onLine: (line: string) => void): Promise<Exit> {
  const read = async (): Promise<Exit> => {
    for await (const line of child.lines) onLine(line);
    return child.exit;
  };
  return unlessAborted(read(), signal);
}

/** `readLines` for a child that gets no further input. */
export function readToEnd(child: Child, signal: AbortSignal, onLine: (line: string) => void): Promise<Exit> {
  child.endInput();
  return readLines(child, signal, onLine);
}
