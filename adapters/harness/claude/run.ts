import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Child, Exit, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';
import { OpenRequests } from '../shared/open-requests.ts';
import { parseLine } from '../shared/parse.ts';
import { eventsOf, toolsNoticeOf } from './events.ts';
import { failureOfEarlyExit } from './failures.ts';
import type { Image } from './images.ts';
import { launchSpecOf } from './launch.ts';
import { advance, isFinished, type Progress, startProgress } from './progress.ts';
import { type BackgroundTask, interruptMessage, Message, promptMessage } from './wire.ts';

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
  readonly #program: string;
  readonly #child: Child;
  readonly #deadline = new Deadline();
  readonly #requests: OpenRequests;
  #progress: Progress;
  #stopReason: TaskFailure | undefined;

  constructor(setup: HarnessSetup, job: Job, timeouts: Timeouts) {
    this.#job = job;
    this.#timeouts = timeouts;
    this.#program = setup.command[0] ?? '';
    this.#progress = startProgress(job.conversation !== undefined);
    this.#requests = new OpenRequests(job, (reply) => {
      this.#send(reply);
      this.#updateTimeout();
    });
    this.#child = job.launch(launchSpecOf(setup, job));
  }

  async finish(images: readonly Image[]): Promise<Outcome> {
    const cancel = (): void => this.#stop({ code: 'cancelled' });
    this.#job.signal.addEventListener('abort', cancel);
    try {
      this.#send(promptMessage(this.#job.prompt, images));
      return this.#outcome(await readUntil(this.#child, this.#deadline.passed, (line) => this.#onLine(line)));
    } finally {
      this.#job.signal.removeEventListener('abort', cancel);
      this.#requests.close();
      this.#deadline.clear();
      this.#child.endInput();
    }
  }

  #onLine(line: string): void {
    const message = parseLine(Message, line);
    if (!message) return;
    const before = this.#progress;
    const openBefore = this.#requests.size;
    const now = advance(before, message);
    this.#progress = now;

    if (message.type === 'control_request') void this.#requests.answer(message);
    if (message.type === 'control_cancel_request') this.#requests.withdraw(message.request_id);
    for (const event of eventsOf(message, this.#job.directory)) this.#job.emit(event);
    // Every turn begins with the same report.
    const toolsNotice = before.model === undefined && toolsNoticeOf(message, this.#job.tools?.name);
    if (toolsNotice) this.#job.emit(toolsNotice);
    if (message.type === 'result') this.#job.emit({ type: 'usage', usage: now.usage });

    if (now.failure) this.#stop(now.failure);
    const isTurnOver = message.type === 'result' || (before.busy && !now.busy);
    if (isTurnOver && (this.#stopReason || isFinished(now))) this.#endInput();
    else if (
      now.working !== before.working ||
      now.background !== before.background ||
      this.#requests.size !== openBefore
    )
      this.#updateTimeout();
  }

  /** An interrupt ends the CLI's commands, and brings a result with the cost so far. Closing its input does neither. */
  #stop(reason: TaskFailure): void {
    if (this.#stopReason) return;
    this.#stopReason = reason;
    this.#requests.close();
    this.#deadline.set(this.#timeouts.exitMs);
    if (this.#progress.working) this.#send(interruptMessage());
    else this.#endInput();
  }

  #endInput(): void {
    this.#requests.close();
    this.#child.endInput();
    this.#deadline.set(this.#timeouts.exitMs);
  }

  /** Turns, subagents and waits for a person end by themselves, and the host watches over them. */
  #updateTimeout(): void {
    if (this.#stopReason) return;
    const { working, background } = this.#progress;
    if (working || background.some(isAgent) || this.#requests.size > 0) this.#deadline.clear();
    else this.#deadline.set(this.#timeouts.backgroundMs);
  }

  #outcome(exit: Exit | undefined): Outcome {
    const { answer, working, background } = this.#progress;
    if (this.#stopReason) return { answer, failure: this.#stopReason };
    if (exit && working) return { answer, failure: failureOfEarlyExit(this.#program, exit) };
    for (const { description } of background) {
      this.#job.emit({ type: 'notice', text: `Stopped, as it still ran in the background: ${description}` });
    }
    return { answer };
  }

  #send(message: object): void {
    this.#child.write(`${JSON.stringify(message)}\n`);
  }
}

function isAgent({ task_type: type }: BackgroundTask): boolean {
  return /agent|workflow/.test(type);
}
