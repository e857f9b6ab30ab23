import { randomUUID } from 'node:crypto';
import { ChatError } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { type Call, type Caller, PROTOCOL } from '../../../src/ports/relay.ts';
import { unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { QUEUES, Queues, type Request, type Response } from './queues.ts';

const ORDER_TIMEOUT_MS = 15_000;

type Sender = Caller & Pick<Request, 'replyTo'>;

/** Makes calls to the gateway, and matches its responses to them. */
export class Calls {
  readonly #queues: Queues;
  readonly #sender: Sender;
  readonly #pending = new Map<string, { call: Call; resolve(response: Response): void }>();

  constructor(queues: Queues, sender: Sender) {
    this.#queues = queues;
    this.#sender = sender;
    // A gateway of edition 1 knows nothing of `replyTo`.
    for (const name of new Set([sender.machine, sender.replyTo ?? sender.machine])) {
      queues.work(QUEUES.responses(name), async (response: Response) =>
        this.#pending.get(response.id)?.resolve(response),
      );
    }
  }

  /** BullMQ gives a call to the next gateway if one dies, so `ms` only has to catch a call that the server lost. */
  make(call: Call, ms: number, outer?: AbortSignal): Promise<unknown> {
    const late = new ChatError('unknown_outcome', 'The gateway did not answer');
    return withDeadline({ ms, late, outer }, (signal) => this.#roundTrip(call, signal));
  }

  /** Makes a call without waiting for its response. */
  async send(call: Call, id: string = randomUUID()): Promise<void> {
    const request: Request = { protocol: PROTOCOL, id, ...this.#sender, call };
    await this.#queues.queue(QUEUES.calls).add(call.kind, request, { jobId: id });
  }

  /** Sends the views again that the server may have lost. Other calls are not safe to repeat, and run out of time. */
  resendViews(): void {
    for (const [id, { call }] of this.#pending) if (call.kind === 'show') this.send(call, id).catch(() => {});
  }

  async #roundTrip(call: Call, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    const id = randomUUID();
    const answered = new Promise<Response>((resolve) => this.#pending.set(id, { call, resolve }));
    try {
      const { protocol, result, error } = await unlessAborted(
        this.send(call, id).then(() => answered),
        signal,
      );
      if (protocol !== PROTOCOL) throw protocolMismatch(protocol);
      if (error) throw new ChatError(error.code, error.message, error.retryAfterMs);
      return result;
    } finally {
      this.#pending.delete(id);
      // Calls that nobody waits for would otherwise pile up while the gateway is away.
      if (signal.aborted)
        this.#queues
          .queue(QUEUES.calls)
          .remove(id)
          .catch(() => {});
    }
  }
}

/** Makes one call from a terminal. A gateway has no data folder, and so no socket to be reached by. */
export async function callGateway(url: string, call: Call, log: Log): Promise<unknown> {
  const queues = await Queues.open(url, log);
  const machine = `terminal-${randomUUID()}`;
  try {
    return await new Calls(queues, { host: '', machine }).make(call, ORDER_TIMEOUT_MS);
  } finally {
    await queues.closeAndRemove(QUEUES.responses(machine));
  }
}

function protocolMismatch(theirs: number): ChatError {
  const older = theirs < PROTOCOL ? 'the gateway' : 'this host';
  return new ChatError(
    'unauthorised',
    `The gateway speaks relay protocol ${theirs} and this host ${PROTOCOL}. Upgrade ${older}.`,
  );
}
