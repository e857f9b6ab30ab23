import { type Exchange, type Input, type Reminder, understands } from '../ports/relay.ts';
import type { Fleet, KnownHost } from './fleet.ts';
import type { OfflineNotices } from './offline-notices.ts';

interface Delivery {
  host: string;
  key: string;
  input: Input;
  /** Present if the thread is to be told when the input has to wait. */
  watch?: Pick<Reminder, 'thread' | 'mayExpire'>;
}

interface Deps {
  exchange: Pick<Exchange, 'send' | 'isWaiting'>;
  fleet: Fleet;
  notices: Pick<OfflineNotices, 'watch'>;
}

/** Puts inputs in the hosts' queues, and keeps each in memory until it has been taken, in case the server loses it. */
export class Deliveries {
  readonly #deps: Deps;
  readonly #untaken = new Set<Delivery>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** An input that the host's version does not know is not sent. */
  async send(delivery: Delivery): Promise<void> {
    const { exchange, fleet, notices } = this.#deps;
    const { host, key, input, watch } = delivery;
    if (!understands(fleet.get(host)?.edition, input)) return;
    await exchange.send(host, key, input);
    this.#untaken.add(delivery);
    if (watch) await notices.watch({ ...watch, host, key, step: 'check' });
  }

  /** Has the hosts with live threads on a platform look there for a `cancel` that never reached them. */
  askToCatchUp(platform: string): void {
    const isConcerned = ({ live }: KnownHost): boolean => live.some((thread) => thread.platform === platform);
    for (const { host } of this.#deps.fleet.all().filter(isConcerned)) {
      this.send({ host, key: `reconnected:${platform}`, input: { kind: 'reconnected', platform } }).catch(() => {});
    }
  }

  /** The inputs that have left their queues. They were taken, unless the server turns out to have lost its data. */
  async gone(): Promise<Delivery[]> {
    const untaken = [...this.#untaken];
    const waiting = await Promise.all(untaken.map(({ host, key }) => this.#deps.exchange.isWaiting(host, key)));
    return untaken.filter((_delivery, at) => !waiting[at]);
  }

  confirm(taken: readonly Delivery[]): void {
    for (const delivery of taken) this.#untaken.delete(delivery);
  }

  /** In their first order. A host ignores an input that it has had. */
  async resend(): Promise<void> {
    for (const delivery of [...this.#untaken]) await this.send(delivery);
  }
}
