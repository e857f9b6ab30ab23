import type { Exchange, Input, Reminder } from '../../src/ports/relay.ts';

type Handlers = Parameters<Exchange['serve']>[0];

/** The server's queues, in memory. Like the server, it outlives a gateway, and keeps a due reminder for the next one. */
export class MemoryExchange implements Exchange {
  /** Missing while no gateway is running. */
  handlers: Handlers | undefined;
  readonly #queues = new Map<string, Map<string, Input>>();
  readonly #due: Reminder[] = [];

  serve(handlers: Handlers): void {
    this.handlers = handlers;
    this.#deliverReminders();
  }

  async send(host: string, key: string, input: Input): Promise<void> {
    if (!this.#queue(host).has(key)) this.#queue(host).set(key, JSON.parse(JSON.stringify(input)));
  }

  async isWaiting(host: string, key: string): Promise<boolean> {
    return this.#queue(host).has(key);
  }

  async withdraw(host: string, key: string): Promise<boolean> {
    return this.#queue(host).delete(key);
  }

  async remind(reminder: Reminder, ms: number): Promise<void> {
    setTimeout(() => {
      this.#due.push(reminder);
      this.#deliverReminders();
    }, ms);
  }

  async close(): Promise<void> {
    this.handlers = undefined;
  }

  /** Empties a host's queue, as the host would. */
  take(host: string): Input[] {
    const inputs = [...this.#queue(host).values()];
    this.#queues.delete(host);
    return inputs;
  }

  #queue(host: string): Map<string, Input> {
    const queue = this.#queues.get(host) ?? new Map<string, Input>();
    this.#queues.set(host, queue);
    return queue;
  }

  #deliverReminders(): void {
    if (this.handlers) for (const reminder of this.#due.splice(0)) void this.handlers.reminder(reminder);
  }
}
