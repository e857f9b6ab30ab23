import type { Child, Exit, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { failureOfExit } from '../shared/failures.ts';
import { OpenRequests } from '../shared/open-requests.ts';
import { parseLine } from '../shared/parse.ts';
import { Stopper } from '../shared/stopper.ts';
import { answerToolRequest } from './approvals.ts';
import { eventsOf, toolsNoticeOf } from './events.ts';
import { INSTALL } from './failures.ts';
import type { Image } from './images.ts';
import { launchSpecOf } from './launch.ts';
import { advance, isFinished, type Progress } from './progress.ts';
import { decisionMessage, INTERRUPT, Message, promptMessage, type Request, unsupportedMessage } from './wire.ts';

/** How long a run waits for the CLI before it returns and leaves the processes to the host. */
export interface Timeouts {
  /** For the process to report its cost, save the conversation and exit. */
  exitMs: number;
  /** For a background command that outlasts the answer. It may be a server that never ends. */
  backgroundMs: number;
}

export const TIMEOUTS: Timeouts = { exitMs: 3000, backgroundMs: 30_000 };

/** One process of the CLI, from the prompt to the outcome. */
export class ClaudeRun {
  readonly #job: Job;
  readonly #timeouts: Timeouts;
  readonly #command: readonly string[];
  readonly #child: Child;
  readonly #stopper: Stopper;
  readonly #requests = new OpenRequests<string>();
  #progress: Progress;

  constructor(setup: HarnessSetup, job: Job, timeouts: Timeouts) {
    this.#job = job;
    this.#timeouts = timeouts;
    this.#command = setup.command;
    this.#progress = { resumed: job.conversation !== undefined, working: true, background: [], answer: '', usage: {} };
    this.#stopper = new Stopper(job.signal, () => this.#windDown());
    this.#child = job.launch(launchSpecOf(setup, job));
  }

  async finish(images: readonly Image[]): Promise<Outcome> {
    try {
      this.#send(promptMessage(this.#job.prompt, images));
      return this.#outcome(await this.#stopper.read(this.#child, (line) => this.#onLine(line)));
    } finally {
      this.#endInput();
    }
  }

  #onLine(line: string): void {
    const message = parseLine(Message, line);
    if (!message) return;
    const before = this.#progress;
    const openBefore = this.#requests.size;
    const now = advance(before, message);
    this.#progress = now;

    if (message.type === 'control_request') void this.#answer(message);
    if (message.type === 'control_cancel_request') this.#requests.withdraw(message.request_id);
    for (const event of eventsOf(message, this.#job.directory)) this.#job.emit(event);
    // Every turn begins with an `init` message, and only the first should bring this notice.
    const toolsNotice = before.model === undefined && toolsNoticeOf(message, this.#job.tools?.name);
    if (toolsNotice) this.#job.emit(toolsNotice);
    if (message.type === 'result') this.#job.emit({ type: 'usage', usage: now.usage });

    if (now.failure) this.#stopper.stop(now.failure);
    const isTurnOver = message.type === 'result' || (before.busy && !now.busy);
    const hasWorkChanged = now.working !== before.working || now.background !== before.background;
    if (isTurnOver && (this.#stopper.isStopped || isFinished(now))) {
      this.#endInput();
      this.#stopper.giveUpIn(this.#timeouts.exitMs);
    } else if (hasWorkChanged || this.#requests.size !== openBefore) this.#updateTimeout();
  }

  async #answer({ request_id: id, request }: Request): Promise<void> {
    if (!this.#requests.accepts(id)) return;
    if (!request) this.#send(unsupportedMessage(id));
    else {
      const decision = await this.#requests.answer(id, (withdrawn) => answerToolRequest(request, this.#job, withdrawn));
      if (!decision) return;
      this.#send(decisionMessage(id, decision));
    }
    this.#updateTimeout();
  }

  /** An interrupt ends the CLI's commands, and brings a result with the cost so far. Closing its input does neither. */
  #windDown(): number {
    this.#requests.close();
    if (this.#progress.working) this.#send(INTERRUPT);
    else this.#endInput();
    return this.#timeouts.exitMs;
  }

  #endInput(): void {
    this.#requests.close();
    this.#child.endInput();
  }

  /** Only background commands get a time limit here. The host limits turns, subagents and waits for a person. */
  #updateTimeout(): void {
    if (this.#stopper.isStopped) return;
    const { working, background } = this.#progress;
    const hasSubagent = background.some(({ task_type: type }) => /agent|workflow/.test(type));
    this.#stopper.giveUpIn(working || hasSubagent || this.#requests.size > 0 ? undefined : this.#timeouts.backgroundMs);
  }

  #outcome(exit: Exit | undefined): Outcome {
    const { answer, working, background } = this.#progress;
    if (this.#stopper.failure) return { answer, failure: this.#stopper.failure };
    if (exit && working) return { answer, failure: failureOfExit(this.#command, exit, INSTALL) };
    for (const { description } of background) {
      this.#job.emit({ type: 'notice', text: `Stopped, as it still ran in the background: ${description}` });
    }
    return { answer };
  }

  #send(message: object): void {
    this.#child.write(`${JSON.stringify(message)}\n`);
  }
}
