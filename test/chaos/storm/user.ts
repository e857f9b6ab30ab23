import { onTestFinished } from 'vitest';
import type { Checkout, Effect } from '../world/checkout.ts';
import type { Tally } from './tally.ts';

const KEYSTROKE_MS = 250;
const LINES_PER_FILE = 200;

/** The person at the desk, who edits the checkout whatever the bot is doing. */
export class User {
  readonly #tally: Tally;

  constructor(tally: Tally) {
    this.#tally = tally;
  }

  /** Adds to a tracked, an ignored and an untracked file in turn, until the returned function is called. */
  keepTyping(checkout: Checkout): () => void {
    let line = 0;
    const timer = setInterval(() => {
      const paths = ['diary.txt', '.env', `out/notes-${Math.floor(line / LINES_PER_FILE)}.txt`];
      checkout.type(paths[line % paths.length] ?? '', `LINE=${line++}\n`);
      this.#tally.add('user: lines typed meanwhile');
    }, KEYSTROKE_MS);
    const stop = (): void => clearInterval(timer);
    onTestFinished(stop);
    return stop;
  }

  /** Adds to the far end of the tracked files that a task changes. Integrate and Undo must both keep that. */
  editBeside(checkout: Checkout, effects: readonly Effect[]): void {
    for (const effect of effects.filter(({ path }) => path.startsWith('stock/'))) {
      const line = 'added by the user\n';
      checkout.type(effect.path, line);
      Object.assign(effect, { before: effect.before + line, after: effect.after + line });
      this.#tally.add("user: edits in a task's file");
    }
  }

  /** Makes a file that the task has made too. It is not the task's first, so a merge could have begun before it. */
  contest(checkout: Checkout, [, effect]: readonly Effect[]): void {
    if (!effect) return;
    effect.before = 'made by the user\n';
    checkout.type(effect.path, effect.before);
    this.#tally.add('user: edits that conflict');
  }
}
