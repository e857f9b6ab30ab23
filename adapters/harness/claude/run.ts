import type { Problem } from '../../../src/model/task.ts';
import type { Child, Exit, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';
import { eventsOf } from './events.ts';
import { launchSpecOf } from './launch.ts';
import { problemOfEarlyExit } from './problems.ts';
import { advance, type Progress, startProgress } from './progress.ts';
import { type BackgroundTask, interruptMessage, parseMessage, promptMessage, refusalMessage } from './wire.ts';

/** How long a run waits for the CLI before it returns and leaves the processes to the host. */
export interface Patience {
  /** For the process to report its cost, save the conversation and exit. */
  exitMs: number;
  /** For a background command that outlasts the answer. It may be a server that never ends. */
  backgroundMs: number;
}

export const PATIENCE: Patience = { exitMs: 3000, backgroundMs: 30_000 };

/** One process of the CLI, from the prompt to the outcome. */
export class ClaudeRun {
  readonly #job: Job;
  readonly #patience: Patience;
  readonly #program: string;
  readonly #child: Child;
  readonly #deadline = new Deadline();
  #progress: Progress;
  #stopReason: Problem | undefined;

  constructor(setup: HarnessSetup, job: Job, patience: Patience) {
    this.#job = job;
    this.#patience = patience;
    this.#program = setup.command[0] ?? '';
    this.#progress = startProgress(job.conversation !== undefined);
    this.#child = job.launch(launchSpecOf(setup, job));
  }

  async finish(): Promise<Outcome> {
    const cancel = (): void => this.#stop({ code: 'cancelled' });
    this.#job.signal.addEventListener('abort', cancel);
    try {
      this.#send(promptMessage(this.#job.prompt));
      return this.#outcome(await readUntil(this.#child, this.#deadline.passed, (line) => this.#hear(line)));
    } finally {
      this.#job.signal.removeEventListener('abort', cancel);
      this.#deadline.clear();
      this.#child.endInput();
    }
  }

  #hear(line: string): void {
    const message = parseMessage(line);
    if (!message) return;
    const before = this.#progress;
    const now = advance(before, message);
    this.#progress = now;

    if (message.type === 'control_request') this.#send(refusalMessage(message));
    for (const event of eventsOf(message, this.#job.directory)) this.#job.emit(event);
    if (message.type === 'result') this.#job.emit({ type: 'usage', usage: now.usage });

    if (now.problem) this.#stop(now.problem);
    if (message.type === 'result' && (this.#stopReason || now.background.length === 0)) this.#leave();
    else if (now.working !== before.working || now.background !== before.background) this.#wait();
  }

  /** An interrupt ends the CLI's commands, and brings a result with the cost so far. Closing its input does neither. */
  #stop(reason: Problem): void {
    if (this.#stopReason) return;
    this.#stopReason = reason;
    this.#deadline.set(this.#patience.exitMs);
    if (this.#progress.working) this.#send(interruptMessage());
    else this.#leave();
  }

  #leave(): void {
    this.#child.endInput();
    this.#deadline.set(this.#patience.exitMs);
  }

  /** Turns and subagents end by themselves, and the host watches them for silence. */
  #wait(): void {
    if (this.#stopReason) return;
    const { working, background } = this.#progress;
    if (working || background.some(isAgent)) this.#deadline.clear();
    else this.#deadline.set(this.#patience.backgroundMs);
  }

  #outcome(exit: Exit | undefined): Outcome {
    const { answer, working, background } = this.#progress;
    if (this.#stopReason) return { answer, problem: this.#stopReason };
    if (exit && working) return { answer, problem: problemOfEarlyExit(this.#program, exit) };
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
