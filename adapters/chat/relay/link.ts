import type { Thread } from '../../../src/model/thread.ts';
import { ChatError } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import {
  type Acceptance,
  type Announcement,
  type Call,
  type Caller,
  EDITION,
  type Folder,
  HEARTBEAT_MS,
  type Input,
  PROTOCOL,
  understands,
} from '../../../src/ports/relay.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { pause } from '../../../src/util/timers.ts';
import { Calls } from './calls.ts';
import { type Delivery, QUEUES, Queues } from './queues.ts';

const CALL_TIMEOUT_MS = 60_000;
const FILE_TIMEOUT_MS = 600_000;
/** Short, so that a host whose heartbeat the server has lost sends the next before it counts as offline. */
const ANNOUNCE_TIMEOUT_MS = 2 * HEARTBEAT_MS;
const DEBOUNCE_MS = 50;

export interface LinkOptions extends Caller {
  url: string;
  log: Log;
  folder: Folder;
  describe(): Promise<Announcement>;
  /** The threads that the gateway should know to be this host's. */
  threads(): Promise<Thread[]>;
  /** Hears each answer to a heartbeat. */
  onAccepted?(acceptance: Acceptance): void;
  /** Ends the wait for a gateway that is not there yet. */
  signal?: AbortSignal;
}

/** A host's end of the queues. It only ever connects outward. */
export class Link {
  readonly #options: LinkOptions;
  readonly #queues: Queues;
  readonly #calls: Calls;
  readonly #stopping = new AbortController();
  #changed = new AbortController();
  #acceptance: Acceptance | undefined;
  #isReporting = false;

  private constructor(options: LinkOptions, queues: Queues) {
    const { host, machine, folder } = options;
    this.#options = options;
    this.#queues = queues;
    this.#calls = new Calls(queues, { host, machine, replyTo: `${machine}-${folder.inode}` });
  }

  /** Resolves when a gateway has accepted this host, however long that takes. Rejects if one refuses it. */
  static async open(options: LinkOptions, onLost: (error: Error) => void): Promise<Link> {
    const link = new Link(options, await Queues.open(options.url, options.log));
    const notice = setTimeout(() => options.log.warn({}, 'waiting for the gateway'), HEARTBEAT_MS);
    try {
      await link.#announce(options.signal);
    } catch (error) {
      await link.#queues.close();
      throw error;
    } finally {
      clearTimeout(notice);
    }
    link.#sendHeartbeats().catch((error) => link.#stopping.signal.aborted || onLost(error));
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

  async call(call: Call, outer?: AbortSignal): Promise<unknown> {
    if (!understands(this.#acceptance?.edition, call))
      throw new ChatError('rejected', 'The gateway is an earlier version, which cannot do this. Upgrade it.');
    const ms = call.kind === 'attach' || call.kind === 'download' ? FILE_TIMEOUT_MS : CALL_TIMEOUT_MS;
    return this.#calls.make(call, ms, AbortSignal.any([this.#stopping.signal, ...(outer ? [outer] : [])]));
  }

  /** Sends the next announcement now, instead of at the next heartbeat. */
  changed(): void {
    this.#changed.abort();
  }

  async close(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort(new ChatError('unavailable', 'The relay has stopped'));
    this.changed();
    await this.#calls.send(await this.#announcement({ isLeaving: true }));
    await this.#queues.close();
  }

  async #sendHeartbeats(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      await pause(HEARTBEAT_MS, this.#changed.signal);
      await pause(DEBOUNCE_MS);
      this.#changed = new AbortController();
      await this.#announce(this.#stopping.signal);
    }
  }

  /** Tries until a gateway answers. It rejects if that refuses this host, or when `signal` aborts. */
  async #announce(signal: AbortSignal | undefined): Promise<void> {
    for (;;) {
      try {
        const acceptance = await this.#calls.make(await this.#announcement(), ANNOUNCE_TIMEOUT_MS, signal);
        return this.#accept(acceptance as Acceptance | undefined);
      } catch (error) {
        if (signal?.aborted || (error instanceof ChatError && error.code === 'unauthorised')) throw error;
        await pause(DEBOUNCE_MS);
      }
    }
  }

  async #announcement(more?: Partial<Announcement>): Promise<Call> {
    const { describe, folder } = this.#options;
    return { kind: 'announce', announcement: { ...(await describe()), edition: EDITION, folder, ...more } };
  }

  #accept(acceptance: Acceptance | undefined): void {
    if (acceptance?.epoch !== this.#acceptance?.epoch) this.#calls.resendViews();
    this.#acceptance = acceptance;
    if (acceptance) this.#options.onAccepted?.(acceptance);
    if (acceptance?.wantsThreads && !this.#isReporting) void this.#reportThreads();
  }

  /** A report that fails is asked for again at the next heartbeat. */
  async #reportThreads(): Promise<void> {
    this.#isReporting = true;
    try {
      await this.call({ kind: 'threads', threads: await this.#options.threads() });
    } catch (error) {
      if (!this.#stopping.signal.aborted)
        this.#options.log.warn({ error: messageOf(error) }, 'could not report threads');
    } finally {
      this.#isReporting = false;
    }
  }
}
