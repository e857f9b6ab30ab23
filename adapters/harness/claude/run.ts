import type { Child, Exit, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { Answer } from '../shared/answer.ts';
import { addToAnswer } from '../shared/anthropic.ts';
import { EMPTY_TURN, failureOfExit } from '../shared/failures.ts';
import { Inbox, type SteeringMessage } from '../shared/inbox.ts';
import { OpenRequests } from '../shared/open-requests.ts';
import { parseLine } from '../shared/parse.ts';
import { asPlainText } from '../shared/slash.ts';
import { Stopper } from '../shared/stopper.ts';
import { answerToolRequest } from './approvals.ts';
import { openingOf } from './commands.ts';
import { eventsOf, toolsNoticeOf } from './events.ts';
import { INSTALL } from './failures.ts';
import { type Image, imagesOf } from './images.ts';
import { launchSpecOf } from './launch.ts';
import { advance, isFinished, type Progress } from './progress.ts';
import { TaskList } from './tasks.ts';
import {
  type Command,
  decisionMessage,
  INITIALIZE,
  INTERRUPT,
  type Lifecycle,
  Message,
  promptMessage,
  type Request,
  unsupportedMessage,
} from './wire.ts';

/** How long a run waits for the CLI before it returns and leaves the processes to the host. */
export interface Timeouts {
  /** For the process to report its cost, save the conversation and exit. */
  exitMs: number;
  /** For a background command that outlasts the answer. It may be a server that never ends. */
  backgroundMs: number;
}

export const TIMEOUTS: Timeouts = { exitMs: 3000, backgroundMs: 30_000 };

/** The states of a message that the CLI has given up. */
const DROPPED = ['cancelled', 'discarded', 'refused'];

/** One process of the CLI, from the prompt to the outcome. */
export class ClaudeRun {
  readonly #job: Job;
  readonly #timeouts: Timeouts;
  readonly #command: readonly string[];
  readonly #child: Child;
  readonly #stopper: Stopper;
  readonly #requests = new OpenRequests<string>();
  readonly #inbox: Inbox;
  readonly #answer = new Answer();
  readonly #tasks = new TaskList();
  /** The prompt's images, until the prompt is sent. */
  #images: readonly Image[] | undefined;
  #progress: Progress;

  constructor(setup: HarnessSetup, job: Job, timeouts: Timeouts) {
    this.#inbox = new Inbox(job, (id, message) => this.#steer(id, message));
    this.#job = this.#inbox.job;
    this.#timeouts = timeouts;
    this.#command = setup.command;
    this.#progress = { resumed: job.conversation !== undefined, working: true, background: [], usage: {} };
    this.#stopper = new Stopper(job.signal, () => this.#windDown());
    this.#child = job.launch(launchSpecOf(setup, job));
  }

  async finish(images: readonly Image[]): Promise<Outcome> {
    try {
      this.#images = images;
      if (this.#job.slashCommand) this.#send(INITIALIZE);
      else this.#begin([]);
      return this.#outcome(await this.#stopper.read(this.#child, (line) => this.#onLine(line)));
    } finally {
      this.#endInput();
      this.#inbox.refuseAll();
    }
  }

  #begin(commands: readonly Command[]): void {
    const [images, opening] = [this.#images, openingOf(this.#job, commands)];
    if (!images || this.#stopper.isStopped) return;
    if (typeof opening !== 'string') this.#stopper.stop(opening);
    else {
      this.#images = undefined;
      this.#send(promptMessage(this.#inbox.promptId, opening, images));
    }
  }

  /** The CLI reads the message after the tool call that is under way, or starts another turn for it. */
  async #steer(id: string, { text, files }: SteeringMessage): Promise<void> {
    this.#updateTimeout();
    const images = await imagesOf({ ...this.#job, files });
    if (this.#inbox.isOpen) this.#send(promptMessage(id, asPlainText(text), images));
  }

  #onLine(line: string): void {
    const message = parseLine(Message, line);
    if (!message) return;
    const before = this.#progress;
    const openBefore = this.#requests.size;
    const now = advance(before, message);
    this.#progress = now;

    if (message.type === 'control_request') void this.#serve(message);
    if (message.type === 'control_cancel_request') this.#requests.withdraw(message.request_id);
    if (message.type === 'control_response') this.#begin(message.response.response?.commands ?? []);
    if (message.type === 'command_lifecycle') this.#onLifecycle(message);
    this.#addToAnswer(message);
    for (const event of [...eventsOf(message, this.#job.directory), ...this.#tasks.observe(message)])
      this.#job.emit(event);
    // Every turn begins with an `init` message, and only the first should bring this notice.
    const toolsNotice = before.model === undefined && toolsNoticeOf(message, this.#job.tools?.name);
    if (toolsNotice) this.#job.emit(toolsNotice);
    if (message.type === 'result') this.#job.emit({ type: 'usage', usage: now.usage });

    if (now.failure) this.#stopper.stop(now.failure);
    const isTurnOver = message.type === 'result' || message.type === 'command_lifecycle' || (before.busy && !now.busy);
    const hasWorkChanged = now.working !== before.working || now.background !== before.background;
    if (isTurnOver && (this.#stopper.isStopped ? !now.working : isFinished(now) && this.#inbox.isEmpty)) {
      this.#endInput();
      this.#stopper.giveUpIn(this.#timeouts.exitMs);
    } else if (hasWorkChanged || this.#requests.size !== openBefore) this.#updateTimeout();
  }

  #onLifecycle({ command_uuid: id, state }: Lifecycle): void {
    if (state === 'started' || state === 'completed') this.#inbox.confirm(id);
    else if (DROPPED.includes(state)) this.#inbox.refuse(id);
  }

  #addToAnswer(message: Message): void {
    if (message.type === 'user' || (message.type === 'assistant' && !message.error)) addToAnswer(this.#answer, message);
    if (message.type !== 'result' || message.is_error) return;
    this.#answer.end(message.result);
    if (message.stop_reason && this.#answer.isBlank && !this.#answer.text) this.#stopper.stop(EMPTY_TURN);
  }

  async #serve({ request_id: id, request }: Request): Promise<void> {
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
    this.#inbox.close();
    const hasBegun = this.#images === undefined;
    if (hasBegun && (this.#progress.working || !this.#inbox.isEmpty)) this.#send(INTERRUPT);
    else this.#endInput();
    return this.#timeouts.exitMs;
  }

  #endInput(): void {
    this.#requests.close();
    this.#inbox.close();
    this.#child.endInput();
  }

  /** Only background commands get a time limit here. The host limits turns, subagents and waits for a person. */
  #updateTimeout(): void {
    if (this.#stopper.isStopped) return;
    const { working, background } = this.#progress;
    const hasSubagent = background.some(({ task_type: type }) => /agent|workflow/.test(type));
    const isWaitedFor = this.#requests.size > 0 || !this.#inbox.isEmpty;
    this.#stopper.giveUpIn(working || hasSubagent || isWaitedFor ? undefined : this.#timeouts.backgroundMs);
  }

  #outcome(exit: Exit | undefined): Outcome {
    const { working, background } = this.#progress;
    const answer = this.#answer.text;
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
