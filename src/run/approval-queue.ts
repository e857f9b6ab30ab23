import pLimit from 'p-limit';
import { grantOf } from '../delegation/asks.ts';
import type { Ask, Verdict } from '../model/ask.ts';
import type { Approval, HarnessEvent, Question } from '../ports/harness.ts';
import { clip, messageOf, oneLine } from '../util/strings.ts';
import type { RunContext } from './context.ts';
import type { Watchdog } from './watchdog.ts';

/** Nobody can agree to what they cannot be shown. */
const MOST = { chars: 200_000, choices: 50, waiting: 50, asks: 500 };

/** Puts one run's approvals and questions to its person, one after another. */
export class ApprovalQueue {
  readonly #context: RunContext;
  readonly #watchdog: Watchdog;
  readonly #emit: (event: HarnessEvent) => void;
  readonly #inTurn = pLimit(1);
  readonly #over = new AbortController();
  #asked = 0;

  constructor(context: RunContext, watchdog: Watchdog, emit: (event: HarnessEvent) => void) {
    this.#context = context;
    this.#watchdog = watchdog;
    this.#emit = emit;
  }

  readonly approve = async ({ tool, subject, reason }: Approval, withdrawn?: AbortSignal): Promise<boolean> => {
    const { task, mask } = this.#context;
    // An approval must not be a way out of read-only, whatever an adapter lets through.
    if (task.brief.permission === 'readonly') return false;
    const ask = { tool: oneLine(tool, 80), text: subject, reason: reason && oneLine(mask(reason), 500), choices: [] };
    const { how } = await this.#put(ask, withdrawn, grantOf(task, tool, subject));
    return how === 'allowed' || how === 'always';
  };

  readonly ask = async ({ text, choices }: Question, withdrawn?: AbortSignal): Promise<string | undefined> => {
    const shown = choices.slice(0, MOST.choices).map((choice) => clip(this.#context.mask(choice), 500));
    const { answer } = await this.#put({ text, choices: shown }, withdrawn);
    return answer === undefined ? undefined : (choices[shown.indexOf(answer)] ?? answer);
  };

  /** Withdraws whatever is still open. */
  async close(): Promise<void> {
    this.#over.abort();
    await this.#inTurn(() => {});
  }

  async #put(ask: Omit<Ask, 'at'>, withdrawn?: AbortSignal, grant?: string): Promise<Verdict> {
    const { task, parts, transcript, mask } = this.#context;
    const refuse = (why: string): Verdict => {
      this.#emit({ type: 'notice', text: `Denied without asking, as ${why}: ${ask.tool ?? 'a question'}` });
      return { how: 'denied' };
    };
    if (ask.text.length > MOST.chars) return refuse('it is too long to show');
    if (this.#inTurn.pendingCount >= MOST.waiting) return refuse('too many are waiting');
    const signal = AbortSignal.any([this.#over.signal, ...(withdrawn ? [withdrawn] : [])]);

    const decide = async (): Promise<Verdict> => {
      if (signal.aborted) return { how: 'withdrawn' };
      if (grant && (await parts.asks.isGranted(task, grant))) return { how: 'always' };
      if (++this.#asked > MOST.asks) return refuse('the task has asked too often');
      return this.#watchdog.excusing(() => parts.asks.put(task, { ...ask, text: mask(ask.text) }, signal, grant));
    };
    return this.#inTurn(async () => {
      const verdict = await decide().catch((error) => refuse(messageOf(error)));
      const outcome = [verdict.how, verdict.by && `by ${verdict.by}`, verdict.answer].filter(Boolean).join(' ');
      transcript.step('ask', `${ask.tool ?? 'question'}: ${ask.text}\n${outcome}`);
      return verdict;
    });
  }
}
