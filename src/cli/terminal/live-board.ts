import logUpdate from 'log-update';
import type { LiveBoard } from '../../ports/operator.ts';
import { messageOf } from '../../util/strings.ts';
import { draw } from './draw.ts';
import { prompt } from './prompt.ts';

/** What a terminal shows while its tasks are live: the rows, or a prompt for as long as one waits for a person. */
export class TerminalBoard {
  readonly #isLive: boolean;
  readonly #reply: (command: string) => Promise<void>;
  #asking: { id: string; closed: AbortController } | undefined;

  constructor(isLive: boolean, reply: (command: string) => Promise<void>) {
    // A pseudo-terminal may report a size of 0, in which log-update would draw nothing.
    if (isLive)
      Object.assign(process.stdout, { rows: process.stdout.rows || 24, columns: process.stdout.columns || 80 });
    this.#isLive = isLive;
    this.#reply = reply;
  }

  show({ board, waiting }: LiveBoard): void {
    if (waiting.some(({ id }) => id === this.#asking?.id)) return;
    const [next] = waiting;
    if (next || this.#asking) this.clear();
    if (!next) {
      if (this.#isLive) logUpdate(draw(board));
      return;
    }
    this.#asking = { id: next.id, closed: new AbortController() };
    prompt(next, this.#asking.closed.signal)
      .then((command) => (command === undefined ? undefined : this.#reply(command)))
      .catch((error) => {
        console.error(messageOf(error));
        // Forget the failed prompt, so that the next board shows it again if the ask is still open.
        if (this.#asking?.id === next.id) this.#asking = undefined;
      });
  }

  clear(): void {
    this.#asking?.closed.abort();
    this.#asking = undefined;
    if (!this.#isLive) return;
    logUpdate.clear();
    logUpdate.done();
  }
}
