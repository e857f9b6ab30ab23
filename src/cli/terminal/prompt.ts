import { createInterface } from 'node:readline/promises';
import type { PendingAsk } from '../../ports/operator.ts';
import { pause } from '../../util/timers.ts';
import { draw } from './draw.ts';

const TYPE_AHEAD_MS = 400;
const VERDICTS: Record<string, string> = {
  y: 'allow',
  yes: 'allow',
  always: 'always',
  all: 'allow all',
  n: 'deny',
  no: 'deny',
};

/**
 * Puts an approval or a question to whoever is at the terminal, and resolves with the command that answers it, or with
 * nothing if it was closed meanwhile. Without a terminal it denies at once, so that a script does not hang.
 */
export async function prompt({ id, isQuestion, view }: PendingAsk, closed: AbortSignal): Promise<string | undefined> {
  console.error(`\n${draw(view)}`);
  if (!process.stdin.isTTY) {
    console.error('Denied, since there is no terminal to ask at.');
    return `deny ${id}`;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.emit('SIGINT'));
  const hungUp = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  try {
    // Discard keys that were typed before the prompt appeared, so that they cannot answer it.
    await pause(TYPE_AHEAD_MS, closed);
    terminal.write(null, { ctrl: true, name: 'u' });
    for (;;) {
      const asked = terminal.question(isQuestion ? 'Answer: ' : 'Allow? [yes, always, all, No] ', { signal: closed });
      const words = (await Promise.race([asked, hungUp])).trim();
      if (!words) return `deny ${id}`;
      if (isQuestion) return `answer ${id} ${words}`;
      if (Object.hasOwn(VERDICTS, words.toLowerCase())) return `${VERDICTS[words.toLowerCase()]} ${id}`;
    }
  } catch {
    return closed.aborted ? undefined : `deny ${id}`;
  } finally {
    terminal.close();
  }
}
