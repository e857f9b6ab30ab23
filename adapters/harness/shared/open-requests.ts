import type { Job } from '../../../src/ports/harness.ts';
import { answerToolRequest } from '../claude/approvals.ts';
import { decisionMessage, type Request, unsupportedMessage } from '../claude/wire.ts';

/** The requests that the CLI has made and still waits on. */
export class OpenRequests {
  readonly #job: Job;
  readonly #reply: (message: object) => void;
  readonly #open = new Map<string, AbortController>();
  #isClosed = false;

  constructor(job: Job, reply: (message: object) => void) {
    this.#job = job;
    this.#reply = reply;
  }

  get size(): number {
    return this.#open.size;
  }

  async answer({ request_id: id, request }: Request): Promise<void> {
    if (this.#isClosed || this.#open.has(id)) return;
    if (!request) return this.#reply(unsupportedMessage(id));
    const withdrawal = new AbortController();
    this.#open.set(id, withdrawal);
    const decision = await answerToolRequest(request, this.#job, withdrawal.signal);
    if (withdrawal.signal.aborted) return;
    this.#open.delete(id);
    this.#reply(decisionMessage(id, decision));
  }

  withdraw(id: string): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }

  /** From now on no answer could reach the CLI, so nobody is asked for one. */
  close(): void {
    this.#isClosed = true;
    for (const id of this.#open.keys()) this.withdraw(id);
  }
}
