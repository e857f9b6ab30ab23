import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { scopeOf, type Thread } from '../model/thread.ts';
import { ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import { type Acceptance, type Announcement, type Caller, EDITION, HEARTBEAT_MS } from '../ports/relay.ts';
import { pause } from '../util/timers.ts';
import { ThreadHosts } from './thread-hosts.ts';

export const OFFLINE_MS = 3 * HEARTBEAT_MS + 1000;
/** A host that has been away this long is given no new threads, is no longer listed, and loses its name. */
const FORGOTTEN_MS = 30 * 86_400_000;
/** How often a host reports its threads, which keeps their records from expiring. */
const REPORT_MS = 86_400_000;

export interface KnownHost extends Announcement, Caller {
  seenAt: number;
  /** How many requests were sent to the host since it last announced its load. */
  routed: number;
}

/** The hosts that the gateway knows. They are stored, so that after a restart one that is offline can still be named. */
export class Fleet {
  readonly threadHosts: ThreadHosts;
  readonly #records: Collection<KnownHost>;
  readonly #meta: Collection<string>;
  readonly #hosts = new Map<string, KnownHost>();
  readonly #reportedAt = new Map<string, number>();
  /** Stored on the server, so that its absence shows that the data is lost. */
  #epoch: string = randomUUID();
  /** Until then, a gateway that started with no records is still hearing from its hosts. */
  #learningUntil = 0;
  /** When the gateway last began to reach the server without a break. Before that, it could not have heard any host. */
  #reachableSince = Date.now();
  #lastPingAt = Date.now();

  private constructor(collections: Collections, threadHosts: ThreadHosts) {
    this.#records = collections('hosts', z.custom<KnownHost>());
    this.#meta = collections('meta', z.string());
    this.threadHosts = threadHosts;
  }

  static async open(collections: Collections): Promise<Fleet> {
    const fleet = new Fleet(collections, await ThreadHosts.open(collections));
    for await (const [name, host] of fleet.#records.entries()) fleet.#hosts.set(name, host);
    if (fleet.#hosts.size === 0) fleet.#learningUntil = Number.POSITIVE_INFINITY;
    await fleet.#meta.set('epoch', fleet.#epoch);
    return fleet;
  }

  all(): KnownHost[] {
    const recent = [...this.#hosts.values()].filter(({ seenAt }) => Date.now() - seenAt < FORGOTTEN_MS);
    return recent.sort((a, b) => a.host.localeCompare(b.host));
  }

  get(name: string): KnownHost | undefined {
    return this.#hosts.get(name);
  }

  /** Waits, in a gateway that started with no records, until a question is answered or all hosts have had time to report. */
  async heardFromHosts(isAnswered: () => boolean): Promise<void> {
    while (!isAnswered() && Date.now() < this.#learningUntil) await pause(100);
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

  /** Call it when the gateway begins to take its hosts' calls. */
  startListening(): void {
    this.#learningUntil = Math.min(this.#learningUntil, Date.now() + OFFLINE_MS);
  }

  /** Makes sure that the server answers, and resolves with whether it still has its data. Call it every heartbeat. */
  async pingServer(): Promise<boolean> {
    const isIntact = (await this.#meta.get('epoch')) !== undefined;
    if (Date.now() - this.#lastPingAt > 2 * HEARTBEAT_MS) this.#reachableSince = Date.now();
    this.#lastPingAt = Date.now();
    return isIntact;
  }

  /** Writes back what the server has lost. The epoch goes first, so that a second loss meanwhile is noticed too. */
  async rewrite(): Promise<void> {
    this.#epoch = randomUUID();
    this.#reachableSince = Date.now();
    await this.#meta.set('epoch', this.#epoch);
    await Promise.all([...this.#hosts].map(([name, host]) => this.#records.set(name, host)));
    await this.threadHosts.rewrite();
  }

  async announce(from: Caller, announcement: Announcement): Promise<Omit<Acceptance, 'people'>> {
    const host = { ...announcement, ...from, seenAt: Date.now(), routed: 0 };
    for (const known of this.all()) checkOwnership(known, host);
    this.#hosts.set(from.host, host);
    await Promise.all([this.#records.set(from.host, host), ...host.live.map((thread) => this.#claim(thread, host))]);
    const wantsThreads = Date.now() - (this.#reportedAt.get(from.host) ?? 0) > REPORT_MS;
    const own = schedulesOf(host, this.all());
    const schedulesElsewhere = (host.schedules ?? []).filter((one) => !own.includes(one)).map(({ name }) => name);
    return { edition: EDITION, epoch: this.#epoch, wantsThreads, schedulesElsewhere };
  }

  async report(host: string, threads: readonly Thread[]): Promise<void> {
    await Promise.all([this.threadHosts.learn(host, threads.map(scopeOf)), this.#meta.set('epoch', this.#epoch)]);
    this.#reportedAt.set(host, Date.now());
  }

  /** Frees a host's name and its threads. */
  async forget(name: string): Promise<void> {
    const host = this.#hosts.get(name);
    if (!host) throw new ChatError('rejected', `The gateway knows no host ${name}.`);
    if (this.isOnline(host)) throw new ChatError('rejected', `${name} is online. Stop it first.`);
    this.#hosts.delete(name);
    this.#reportedAt.delete(name);
    await Promise.all([this.#records.delete(name), this.threadHosts.forget(name)]);
  }

  /** A thread goes back to a host that has tasks live in it, if it was given to another while nobody knew of them. */
  async #claim(thread: Thread, { host }: KnownHost): Promise<void> {
    const scope = scopeOf(thread);
    const holder = this.#hosts.get(this.threadHosts.get(scope) ?? '');
    if (!holder?.live.some((other) => scopeOf(other) === scope)) await this.threadHosts.set(scope, host);
  }
}

/** The schedules that a host runs. One stays with its host while that is offline, since its pause and its last run are there. */
export function schedulesOf(host: KnownHost, hosts: readonly KnownHost[]): NonNullable<KnownHost['schedules']> {
  return (host.schedules ?? []).filter(({ name, channel, since }) =>
    hosts.every((other) => {
      const same = other.schedules?.find((one) => one.name === name && one.channel === channel);
      return !same || (since - same.since || host.host.localeCompare(other.host)) <= 0;
    }),
  );
}

/** Refuses a host that has another's name, or a copy of another's data folder under any name. */
function checkOwnership(known: KnownHost, { host, machine, folder }: KnownHost): void {
  const isCopy = known.folder && folder && known.folder.inode !== folder.inode && known.folder.place !== folder.place;
  const problem =
    known.machine === machine
      ? isCopy && `This data folder is a copy of ${known.host}'s, so both would run its tasks. Use an empty dataDir.`
      : known.host === host && `The name ${host} belongs to another installation. Give this one another relay.host.`;
  if (!problem) return;
  const release = `If this one replaces it, run \`threadlane gateway --forget ${known.host}\` with the gateway's config.`;
  throw new ChatError('unauthorised', `${problem} ${release}`);
}
