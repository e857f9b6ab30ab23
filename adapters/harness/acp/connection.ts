import {
  type AnyMessage,
  type ClientConnection,
  type ClientContext,
  client,
  PROTOCOL_VERSION,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { TaskAbort } from '../../../src/model/failure.ts';
import type { Child } from '../../../src/ports/harness.ts';
import { parseLine } from '../shared/parse.ts';
import { Envelope, InitializeResult, Notification, PermissionRequest } from './wire.ts';

const ASK = 'session/request_permission';
/** Far more requests than a real run makes. Our replies pile up in memory if the agent asks and does not read. */
const MAX_REQUESTS = { permission: 50_000, other: 5000 };

export interface Listener {
  onUpdate(notification: Notification): void;
  onPermissionRequest(request: PermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse>;
  /** A line that is not part of the protocol. */
  onPlainLine(line: string): void;
}

/**
 * The SDK's connection to one process. The SDK prints to the console when it meets an update that it does not know or a
 * response that nobody waits for, so updates bypass it and such responses are dropped.
 */
export class Connection {
  readonly agent: ClientContext;
  readonly #child: Child;
  readonly #listener: Listener;
  readonly #sdk: ClientConnection;
  readonly #lines: AsyncIterator<string>;
  readonly #awaited = new Set<unknown>();
  readonly #requests = { permission: 0, other: 0 };
  #hasEnded = false;

  constructor(child: Child, listener: Listener) {
    this.#child = child;
    this.#listener = listener;
    this.#lines = child.lines[Symbol.asyncIterator]();
    this.#sdk = client({ name: 'threadlane' })
      .onRequest(ASK, PermissionRequest, ({ params, signal }) => listener.onPermissionRequest(params, signal))
      .connect({
        // With no reading ahead, a message takes effect before the next is looked at, and a flood waits in the pipe.
        readable: new ReadableStream({ pull: (controller) => this.#pull(controller) }, { highWaterMark: 0 }),
        writable: new WritableStream({ write: (message) => this.#write(message) }),
      });
    this.agent = this.#sdk.agent;
  }

  /** The process has closed its output. */
  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  async initialize(): Promise<InitializeResult> {
    const params = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: { session: { compaction: {} } } };
    const initialized = InitializeResult.safeParse(await this.agent.request('initialize', params)).data;
    if (initialized?.protocolVersion === PROTOCOL_VERSION) return initialized;
    throw new TaskAbort('harness_failed', `the agent does not speak version ${PROTOCOL_VERSION} of ACP`);
  }

  /** Fails our open requests, withdraws the agent's, and tells the process to exit. */
  close(): void {
    this.#sdk.close();
    this.#child.endInput();
    void this.#discard();
  }

  async #pull(controller: ReadableStreamDefaultController<AnyMessage>): Promise<void> {
    for (;;) {
      const { done, value: line } = await this.#lines.next();
      if (this.#sdk.signal.aborted) return;
      if (done) {
        this.#hasEnded = true;
        return controller.close();
      }
      const message = parseLine(Envelope, line);
      if (!message) this.#listener.onPlainLine(line);
      else if (message.method === 'session/update') this.#update(message.params);
      else if (this.#isForSdk(message)) return controller.enqueue(message as AnyMessage);
    }
  }

  #update(params: unknown): void {
    const notification = Notification.safeParse(params).data;
    if (notification) this.#listener.onUpdate(notification);
  }

  #isForSdk({ id, method }: Envelope): boolean {
    if (method === undefined) return this.#awaited.delete(id);
    if (id === undefined) return method === '$/cancel_request';
    const kind = method === ASK ? 'permission' : 'other';
    return ++this.#requests[kind] <= MAX_REQUESTS[kind];
  }

  #write(message: AnyMessage): void {
    if ('method' in message && 'id' in message) this.#awaited.add(message.id);
    this.#child.write(`${JSON.stringify(message)}\n`);
  }

  /** Reads and drops the remaining output, because a process that blocks on a full pipe cannot exit. */
  async #discard(): Promise<void> {
    while (!this.#hasEnded) this.#hasEnded = (await this.#lines.next()).done === true;
  }
}
