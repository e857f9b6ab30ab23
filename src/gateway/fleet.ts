import { z } from 'zod';
import { ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import { type Announcement, type Caller, HEARTBEAT_MS } from '../ports/relay.ts';

export const OFFLINE_MS = 3 * HEARTBEAT_MS + 1000;
/** A host that has been away this long is given no new threads, and is no longer listed. */
const FORGOTTEN_MS = 30 * 86_400_000;

export interface KnownHost extends Announcement, Caller {
  seenAt: number;
  /** How many requests were sent to the host since it last announced its load. */
  routed: number;
}

/** The hosts that the gateway knows. They are stored, so that after a restart one that is offline can still be named. */
export class Fleet {
  /** The host of each thread, by scope. A thread stays on its first host, since its lanes and artifacts are there. */
  readonly threadHosts: Collection<string>;
  readonly #records: Collection<KnownHost>;
  readonly #hosts = new Map<string, KnownHost>();
  /** When the gateway last began to reach the server without a break. Before that, it could not have heard any host. */
  #reachableSince = Date.now();
  #lastPingAt = Date.now();

  private constructor(collections: Collections) {
    this.#records = collections('hosts', z.custom<KnownHost>());
    this.threadHosts = collections('threads', z.string());
  }

  static async open(collections: Collections): Promise<Fleet> {
    const fleet = new Fleet(collections);
    for await (const [name, host] of fleet.#records.entries()) fleet.#hosts.set(name, host);
    return fleet;
  }

  all(): KnownHost[] {
    const recent = [...this.#hosts.values()].filter(({ seenAt }) => Date.now() - seenAt < FORGOTTEN_MS);
    return recent.sort((a, b) => a.host.localeCompare(b.host));
  }

  get(name: string): KnownHost | undefined {
    return this.#hosts.get(name);
  }

  isOnline({ isLeaving, seenAt }: KnownHost): boolean {
    return !isLeaving && Date.now() - seenAt < OFFLINE_MS;
  }

  /** Compares with the other hosts and not with the clock, since after a gateway outage no host has been heard lately. */
  isLikelyUp({ isLeaving, seenAt }: KnownHost): boolean {
    return !isLeaving && this.all().every((other) => other.seenAt - seenAt < OFFLINE_MS);
  }

  /** Whether the host has left, or has been silent for long enough while the gateway could have heard it. */
  isMissing(host: KnownHost): boolean {
    return host.isLeaving === true || (!this.isOnline(host) && this.#lastPingAt - this.#reachableSince > OFFLINE_MS);
  }

  /** Makes sure that the server answers. Call it every heartbeat. */
  async pingServer(): Promise<void> {
    await this.#records.get('');
    if (Date.now() - this.#lastPingAt > 2 * HEARTBEAT_MS) this.#reachableSince = Date.now();
    this.#lastPingAt = Date.now();
  }

  async announce(from: Caller, announcement: Announcement): Promise<void> {
    const known = this.#hosts.get(from.host);
    if (known && known.machine !== from.machine && this.isOnline(known)) {
      throw new ChatError(
        'unauthorised',
        `Another machine is online as ${from.host}. Give this one another relay.host.`,
      );
    }
    const host = { ...announcement, ...from, seenAt: Date.now(), routed: 0 };
    this.#hosts.set(from.host, host);
    await this.#records.set(from.host, host);
  }
}
