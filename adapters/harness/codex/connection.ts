import type { Child } from '../../../src/ports/harness.ts';
import { parseLine } from '../shared/parse.ts';
import { Envelope, Notification, Request, type RequestId } from './wire.ts';

/** Far more requests than a real run makes. Our replies pile up in memory if the CLI asks and does not read. */
const MAX_REQUESTS = 10_000;

export interface Listener {
  onNotification(notification: Notification): void;
  onRequest(id: RequestId, request: Request): void;
  onFlood(): void;
}

/** JSON-RPC with the CLI, one message to a line. */
export class Connection {
  readonly #child: Child;
  readonly #listener: Listener;
  readonly #waiting = new Map<RequestId, (response: Envelope) => void>();
  #lastId = 0;
  #requests = 0;
  #isOpen = true;

  constructor(child: Child, listener: Listener) {
    this.#child = child;
    this.#listener = listener;
  }

  /** Rejects with the CLI's message if it answers with an error. Never settles if the CLI exits first. */
  call(method: string, params: object): Promise<unknown> {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      this.#send({ id, method, params });
    });
  }

  notify(method: string): void {
    this.#send({ method });
  }

  respond(id: RequestId, result: object): void {
    this.#send({ id, result });
  }

  /** Closes the CLI's input, upon which it ends its commands and exits. */
  close(): void {
    this.#isOpen = false;
    this.#child.endInput();
  }

  receive(line: string): void {
    const message = parseLine(Envelope, line);
    if (!message) return;
    // Each side numbers its own requests, so only `method` tells a request from a response.
    if (message.id === undefined) {
      const notification = Notification.safeParse(message).data;
      if (notification) this.#listener.onNotification(notification);
    } else if (message.method === undefined) {
      this.#waiting.get(message.id)?.(message);
      this.#waiting.delete(message.id);
    } else if (this.#isOpen) {
      this.#serve(message.id, message);
    }
  }

  #serve(id: RequestId, message: Envelope): void {
    const request = Request.safeParse(message).data;
    if (++this.#requests > MAX_REQUESTS) this.#listener.onFlood();
    else if (request) this.#listener.onRequest(id, request);
    else this.#send({ id, error: { code: -32601, message: 'Unsupported request.' } });
  }

  #send(message: object): void {
    if (this.#isOpen) this.#child.write(`${JSON.stringify(message)}\n`);
  }
}
