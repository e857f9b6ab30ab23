import { randomUUID } from 'node:crypto';
import type { Job, JobFile, Steer } from '../../../src/ports/harness.ts';

export type SteeringMessage = Parameters<Steer>[0];

/** A CLI may store a message in the instant that its turn ends, and never show it to the model. This prompt follows. */
export const REMINDER = 'Act on my last message, which came as you finished.';

/** The messages that a person has sent into a run, until the CLI says whether the conversation has them. */
export class Inbox {
  /** A CLI that confirms the prompt will confirm messages too. One that is too old for that is never steered. */
  readonly promptId: string = randomUUID();
  /** The run's job, whose files grow by those of each message, so that the agent may read them too. */
  readonly job: Job;
  readonly #files: JobFile[];
  readonly #deliver: (id: string, message: SteeringMessage) => Promise<void> | void;
  readonly #waiting = new Map<string, (isTaken: boolean) => void>();
  #state: 'new' | 'open' | 'closed' = 'new';
  #delivered = Promise.resolve();

  /** `deliver` gets one message at a time, in order. If it fails, that message and all later ones are refused. */
  constructor(job: Job, deliver: (id: string, message: SteeringMessage) => Promise<void> | void) {
    this.#files = [...(job.files ?? [])];
    this.job = { ...job, files: this.#files };
    this.#deliver = deliver;
  }

  get isOpen(): boolean {
    return this.#state === 'open';
  }

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  /** Resolves when the messages so far have been through `deliver`. */
  get delivered(): Promise<void> {
    return this.#delivered;
  }

  /** The conversation has the message, or the prompt, with this id. */
  confirm(id: string): void {
    this.#settle(id, true);
    if (id !== this.promptId || this.#state !== 'new') return;
    this.#state = 'open';
    this.job.onSteerable?.((message) => this.#add(message));
  }

  /** The conversation will never have the message with this id. */
  refuse(id: string): void {
    this.#settle(id, false);
  }

  /** Delivers nothing more. What the CLI already has may still be confirmed. */
  close(): void {
    this.#state = 'closed';
  }

  /** Call it once the CLI can confirm nothing more. */
  refuseAll(): void {
    this.close();
    for (const id of this.#waiting.keys()) this.refuse(id);
  }

  #add(message: SteeringMessage): Promise<boolean> {
    if (!this.isOpen) return Promise.resolve(false);
    const id = randomUUID();
    this.#files.push(...(message.files ?? []));
    this.#delivered = this.#delivered
      .then(() => (this.isOpen ? this.#deliver(id, message) : this.refuse(id)))
      .catch(() => {
        this.close();
        this.refuse(id);
      });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  #settle(id: string, isTaken: boolean): void {
    this.#waiting.get(id)?.(isTaken);
    this.#waiting.delete(id);
  }
}
