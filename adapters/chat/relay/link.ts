import { randomUUID } from 'node:crypto';
import { ChatError } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import {
  type Announcement,
  type Call,
  type Caller,
  HEARTBEAT_MS,
  type Input,
  PROTOCOL,
} from '../../../src/ports/relay.ts';
import { pause, unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { type Delivery, QUEUES, Queues, type Request, type Response } from './queues.ts';

/** BullMQ gives a call to the next gateway if one dies, so this timeout only catches a call that the server lost. */
const CALL_TIMEOUT_MS = 60_000;
const FILE_TIMEOUT_MS = 600_000;
const DEBOUNCE_MS = 50;

export interface LinkOptions extends Caller {
  url: string;
  log: Log;
  describe(): Promise<Announcement>;
  /** Ends the wait for a gateway that is not there yet. */
  signal?: AbortSignal;
}

/** A host's end of the queues. It only ever connects outward. */
export class Link {
  readonly #options: LinkOptions;
  readonly #queues: Queues;
  readonly #onLost: (error: Error) => void;
  readonly #pendingCalls = new Map<string, (response: Response) => void>();
  readonly #stopping = new AbortController();
  #changed = new AbortController();

  private constructor(options: LinkOptions, queues: Queues, onLost: (error: Error) => void) {
    this.#options = options;
    this.#queues = queues;
    this.#onLost = onLost;
    queues.work(QUEUES.responses(options.machine), async (response: Response) =>
      this.#pendingCalls.get(response.id)?.(response),
    );
  }

  /** Resolves when a gateway has accepted this host, however long that takes. Rejects if one refuses it. */
  static async open(options: LinkOptions, onLost: (error: Error) => void): Promise<Link> {
    const link = new Link(options, await Queues.open(options.url, options.log), onLost);
    const notice = setTimeout(() => options.log.warn({}, 'waiting for the gateway'), HEARTBEAT_MS);
    try {
      await link.#roundTrip({ kind: 'announce', announcement: await options.describe() }, options.signal);
    } catch (error) {
      await link.#queues.close();
      throw error;
    } finally {
      clearTimeout(notice);
    }
    void link.#sendHeartbeats();
    return link;
  }

  /** Each input's job ends when `take` resolves, which is when the input is stored and not when its work is done. */
  listen(take: (input: Input) => Promise<void>): void {
    this.#queues.work(QUEUES.inputs(this.#options.host), async ({ protocol, input }: Delivery) => {
      if (protocol === PROTOCOL) return take(input);
      // The heartbeat checks the running gateway's version, so this input is probably left from before an upgrade.
      this.#options.log.error({ protocol }, 'dropped an input of another protocol version');
    });
  }

  call(call: Call, outer?: AbortSignal): Promise<unknown> {
    const late = new ChatError('unknown_outcome', 'The gateway did not answer');
    const signal = AbortSignal.any([this.#stopping.signal, ...(outer ? [outer] : [])]);
    return withDeadline(
      {
        ms: call.kind === 'attach' || call.kind === 'download' ? FILE_TIMEOUT_MS : CALL_TIMEOUT_MS,
        late,
        outer: signal,
      },
      (limited) => this.#roundTrip(call, limited),
    );
  }

  /** Sends the next announcement now, instead of at the next heartbeat. */
  changed(): void {
    this.#changed.abort();
  }

  async close(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort(new ChatError('unavailable', 'The relay has stopped'));
    this.changed();
    const announcement = { ...(await this.#options.describe()), isLeaving: true };
    await this.#send(randomUUID(), { kind: 'announce', announcement });
    await this.#queues.close();
  }

  async #sendHeartbeats(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      await pause(HEARTBEAT_MS, this.#changed.signal);
      await pause(DEBOUNCE_MS);
      this.#changed = new AbortController();
      try {
        await this.call({ kind: 'announce', announcement: await this.#options.describe() });
      } catch (error) {
        if (error instanceof ChatError && error.code === 'unauthorised') return this.#onLost(error);
      }
    }
  }

  async #roundTrip(call: Call, signal: AbortSignal = this.#stopping.signal): Promise<unknown> {
    signal.throwIfAborted();
    const id = randomUUID();
    const answered = new Promise<Response>((resolve) => this.#pendingCalls.set(id, resolve));
    try {
      const { protocol, result, error } = await unlessAborted(
        this.#send(id, call).then(() => answered),
        signal,
      );
      if (protocol !== PROTOCOL) throw protocolMismatch(protocol);
      if (error) throw new ChatError(error.code, error.message, error.retryAfterMs);
      return result;
    } finally {
      this.#pendingCalls.delete(id);
      // Calls that nobody waits for would otherwise pile up while the gateway is away.
      if (signal.aborted)
        this.#queues
          .queue(QUEUES.calls)
          .remove(id)
          .catch(() => {});
    }
  }

  async #send(id: string, call: Call): Promise<void> {
    const { host, machine } = this.#options;
    const request: Request = { protocol: PROTOCOL, id, host, machine, call };
    await this.#queues.queue(QUEUES.calls).add(call.kind, request, { jobId: id });
  }
}

function protocolMismatch(theirs: number): ChatError {
  const older = theirs < PROTOCOL ? 'the gateway' : 'this host';
  return new ChatError(
    'unauthorised',
    `The gateway speaks relay protocol ${theirs} and this host ${PROTOCOL}. Upgrade ${older}.`,
  );
}
