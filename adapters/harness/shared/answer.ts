import { ANSWER_CHARS } from '../../../src/ports/harness.ts';
import { clip } from '../../../src/util/strings.ts';

/**
 * All that the agent meant for the person: what it said after its last piece of work, each time that it stopped. A
 * hook, a message or a background command can make it go on, and the real answer may then be the first or the last.
 */
export class Answer {
  text = '';
  /** The agent has neither spoken nor used a tool. */
  isBlank = true;
  #latest = '';
  #hasWorkedSince = false;

  say(words: string): void {
    if (!words.trim()) return;
    this.#latest = joined(this.#hasWorkedSince ? '' : this.#latest, words);
    this.#hasWorkedSince = false;
    this.isBlank = false;
  }

  /** The agent uses a tool, so its latest words were a remark on the way. Ticking off a to-do is no such work. */
  work(): void {
    this.#hasWorkedSince = true;
    this.isBlank = false;
  }

  /** The agent is told something. If it had stopped by then, its words stand, whatever it does next. */
  hear(): void {
    if (!this.#hasWorkedSince) this.end();
  }

  /** A turn is over. `result` is the CLI's own idea of the answer, which is usually the last message alone. */
  end(result = ''): void {
    this.text = joined(this.text, this.#latest.endsWith(result.trim()) ? this.#latest : result);
    this.#latest = '';
  }
}

function joined(first: string, second: string): string {
  return clip([first, second.trim()].filter(Boolean).join('\n\n'), ANSWER_CHARS);
}
