import pLimit from 'p-limit';
import type { Steer as Message } from '../model/brief.ts';
import type { Steer } from '../ports/harness.ts';
import { markSteer } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { pause, unlessAborted } from '../util/timers.ts';
import { steerPrompt } from './prompt.ts';
import type { TaskRun } from './task-run.ts';

/** An adapter settles its steers before it ends. One that was abandoned never does, and is waited for this long. */
const LAST_RESULTS_MS = 1000;

/** Gives a task's waiting messages to one run of its harness, each once and in order, and records which arrived. */
export class Steering {
  readonly #run: TaskRun;
  readonly #inOrder = pLimit(1);
  readonly #offered = new Set<string>();
  readonly #results: Promise<unknown>[] = [];
  readonly #closing = new AbortController();
  readonly #closed = new AbortController();

  constructor(run: TaskRun) {
    this.#run = run;
  }

  readonly open = (steer: Steer): void => {
    const { signal } = this.#closing;
    const { ledger, log } = this.#run;
    const offerWaiting = (): void => {
      for (const message of this.#run.task.steers ?? []) {
        if (message.state !== 'waiting' || this.#offered.has(message.request)) continue;
        this.#offered.add(message.request);
        this.#inOrder(() => this.#send(message, steer)).catch((error) =>
          log.warn({ task: this.#run.task.id, error: messageOf(error) }, 'could not pass a message on'),
        );
      }
    };
    if (signal.aborted) return;
    signal.addEventListener('abort', ledger.subscribe(offerWaiting));
    offerWaiting();
  };

  /** Resolves when the record says of every message whether the run took it, as far as that can be known. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#inOrder(() => {});
    await Promise.race([Promise.all(this.#results), pause(LAST_RESULTS_MS, this.#closed.signal)]);
    this.#closed.abort();
  }

  async #send({ request, brief }: Message, steer: Steer): Promise<void> {
    const run = this.#run;
    const over = AbortSignal.any([this.#closing.signal, run.signal]);
    // The run has had the thread's earlier messages, so only this one's own parts are read.
    const reading = brief.source && run.threadReader?.read(run.thread, { ...brief.source, isReply: false });
    const context = reading && (await unlessAborted(reading, over).catch(() => undefined));
    if (over.aborted) return;
    await run.apply(markSteer(request, 'sending'), context?.notes);
    // Until it was marked, its sender could edit or delete it.
    const latest = run.task.steers?.find((message) => message.request === request);
    if (!latest) return;
    const text = steerPrompt(latest.brief.objective, context);
    const record = async (hasArrived: boolean): Promise<void> => {
      if (this.#closed.signal.aborted) return;
      if (hasArrived) run.transcript.milestone('prompt', text);
      await run.apply(markSteer(request, hasArrived ? 'delivered' : 'waiting'));
    };
    this.#results.push(over.aborted ? record(false) : steer({ text, files: context?.files }).then(record));
  }
}
