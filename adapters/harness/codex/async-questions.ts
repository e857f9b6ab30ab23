import { ANSWER_CHARS, type Question } from '../../../src/ports/harness.ts';
import { clip } from '../../../src/util/strings.ts';

/**
 * The questions that newer models ask without waiting. The answer is a message like any other: it joins the turn if
 * that is still going, and otherwise starts another.
 */
export class AsyncQuestions {
  readonly #ask: (question: Question) => Promise<string | undefined>;
  readonly #steer: (text: string) => Promise<boolean>;
  readonly #open = new Set<Promise<void>>();
  #late = '';

  /** `steer` resolves with whether a running turn took the text. */
  constructor(ask: (question: Question) => Promise<string | undefined>, steer: (text: string) => Promise<boolean>) {
    this.#ask = ask;
    this.#steer = steer;
  }

  add(question: Question): void {
    const relayed: Promise<void> = this.#relay(question).finally(() => this.#open.delete(relayed));
    this.#open.add(relayed);
  }

  /** Waits for the open questions, and resolves with the answers that came too late for the turn. It may be empty. */
  async lateAnswers(): Promise<string> {
    await Promise.all(this.#open);
    const late = this.#late.trim();
    this.#late = '';
    return late;
  }

  async #relay(question: Question): Promise<void> {
    const answer = await this.#ask(question);
    if (answer === undefined) return;
    const text = `You asked: ${question.text}\nThe answer: ${answer}`;
    if (!(await this.#steer(text))) this.#late = clip(`${this.#late}\n\n${text}`, ANSWER_CHARS);
  }
}
