import { createHash } from 'node:crypto';
import { type Job, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { ChatErrorCode } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import type { Call, Caller, Input } from '../../../src/ports/relay.ts';
import { messageOf } from '../../../src/util/strings.ts';

/** Request, Response and Delivery keep their shape in every version, so that a version mismatch can be reported. */
export interface Request extends Caller {
  protocol: number;
  id: string;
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

const PREFIX = 'threadlane';
/** High, because jobs mostly wait for a platform, and a cancel must never queue behind them. */
const CONCURRENCY = 2000;
/** A job whose worker has died goes to another within seconds, so every handler must be idempotent. */
const RECOVERY = { lockDuration: 6000, stalledInterval: 2000, maxStalledCount: 1000 };

/** One connection to the server, with its queues and workers. Reconnecting and retrying are left to the libraries. */
export class Queues {
  readonly #redis: Redis;
  readonly #log: Log;
  readonly #queues = new Map<string, Queue>();
  readonly #workers: Worker[] = [];
  #isUp = true;

  private constructor(redis: Redis, log: Log) {
    this.#redis = redis;
    this.#log = log;
    redis.on('error', (error) => this.#logError(error));
    redis.on('ready', () => {
      if (!this.#isUp) log.info({}, 'reconnected to the relay');
      this.#isUp = true;
    });
  }

  static async open(url: string, log: Log): Promise<Queues> {
    // While the server is away, commands wait for it instead of failing.
    const redis = new Redis(url, { maxRetriesPerRequest: null, lazyConnect: true });
    try {
      await new Promise((resolve, reject) => redis.once('error', reject).connect().then(resolve, reject));
    } catch (error) {
      redis.on('error', () => {}).disconnect();
      throw new Error(`Cannot reach the relay at ${new URL(url).host}: ${messageOf(error)}. Check relay.url.`);
    }
    return new Queues(redis, log);
  }

  queue(name: string): Queue {
    const known = this.#queues.get(name);
    if (known) return known;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    const queue = new Queue(name, { connection: this.#redis, prefix: PREFIX, defaultJobOptions });
    queue.on('error', (error) => this.#logError(error));
    this.#queues.set(name, queue);
    return queue;
  }

  work<Data>(name: string, handle: (data: Data) => Promise<unknown>): void {
    const options = { connection: this.#redis, prefix: PREFIX, concurrency: CONCURRENCY, ...RECOVERY };
    const worker = new Worker(name, async ({ data }: Job<Data>) => void (await handle(data)), options);
    this.#workers.push(worker.on('error', (error) => this.#logError(error)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([
      ...this.#workers.map((worker) => worker.close(true)),
      ...[...this.#queues.values()].map((queue) => queue.close()),
    ]);
    this.#redis.disconnect();
  }

  #logError(error: Error): void {
    if (this.#isUp) this.#log.warn({ error: messageOf(error) }, 'trouble with the relay');
    this.#isUp = this.#redis.status === 'ready';
  }
}

/** BullMQ allows no colon in an id. */
export function jobIdOf(key: string): string {
  return `j${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
}
