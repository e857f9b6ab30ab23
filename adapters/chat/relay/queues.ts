import { createHash } from 'node:crypto';
import { type Job, Queue, Worker } from 'bullmq';
import type { ChatErrorCode } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import type { Call, Caller, Input } from '../../../src/ports/relay.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { pause } from '../../../src/util/timers.ts';
import { type Connection, connect } from './connect.ts';

/** Request, Response and Delivery keep their shape in every version, so that a version mismatch can be reported. */
export interface Request extends Caller {
  protocol: number;
  id: string;
  /** Names the queue for the response, in place of `machine`, which a copy of a data folder would share. */
  replyTo?: string;
  call: Call;
}

export interface Response {
  protocol: number;
  id: string;
  result?: unknown;
  error?: { code: ChatErrorCode; message: string; retryAfterMs?: number };
}

export interface Delivery {
  protocol: number;
  input: Input;
}

export const QUEUES = {
  calls: 'gateway',
  reminders: 'gateway-reminders',
  inputs: (host: string): string => `host-${host}`,
  responses: (machine: string): string => `machine-${machine}`,
};

/** High, because jobs mostly wait for a platform, and a cancel must never queue behind them. */
const CONCURRENCY = 2000;
/** A job whose worker has died goes to another within seconds, so every handler must be idempotent. */
const RECOVERY = { lockDuration: 6000, stalledInterval: 2000, maxStalledCount: 1000 };

/** One connection to the server, with its queues and workers. Reconnecting and retrying are left to the libraries. */
export class Queues {
  readonly redis: Connection;
  readonly #prefix: string;
  readonly #log: Log;
  readonly #queues = new Map<string, Queue>();
  readonly #workers: Worker[] = [];
  #isUp = true;

  private constructor(redis: Connection, log: Log) {
    this.redis = redis;
    // A queue's keys must share a slot of a cluster, which the braces see to.
    this.#prefix = redis.isCluster ? '{threadlane}' : 'threadlane';
    this.#log = log;
    redis.on('error', (error) => this.#logError(error));
    redis.on('ready', () => {
      if (!this.#isUp) log.info({}, 'reconnected to the relay');
      this.#isUp = true;
    });
  }

  static async open(url: string, log: Log): Promise<Queues> {
    return new Queues(await connect(url), log);
  }

  queue(name: string): Queue {
    const known = this.#queues.get(name);
    if (known) return known;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    const queue = new Queue(name, { connection: this.redis, prefix: this.#prefix, defaultJobOptions });
    queue.on('error', (error) => this.#logError(error));
    this.#queues.set(name, queue);
    return queue;
  }

  work<Data>(name: string, handle: (data: Data) => Promise<unknown>): void {
    const options = { connection: this.redis, prefix: this.#prefix, concurrency: CONCURRENCY, ...RECOVERY };
    const worker = new Worker(name, async ({ data }: Job<Data>) => void (await handle(data)), options);
    this.#workers.push(worker.on('error', (error) => this.#logError(error)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      ...this.#workers.map((worker) => worker.close(true)),
      ...[...this.#queues.values()].map((queue) => queue.close()),
    ]);
    this.redis.disconnect();
  }

  /** For a caller that will not be back, and whose queue would otherwise stay on the server. */
  async closeAndRemove(name: string): Promise<void> {
    const removed = this.queue(name).obliterate({ force: true });
    await Promise.race([removed.catch(() => {}), pause(1000)]);
    await this.close();
  }

  #logError(error: Error): void {
    if (this.#isUp) this.#log.warn({ error: messageOf(error) }, 'trouble with the relay');
    this.#isUp = this.redis.status === 'ready';
  }
}

/** BullMQ allows no colon in an id. */
export function jobIdOf(key: string): string {
  return `j${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
}
