import { z } from 'zod';
import { ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import { type Announcement, type Caller, HEARTBEAT_MS } from '../ports/relay.ts';

export const OFFLINE_MS = 3 * HEARTBEAT_MS + 1000;
/** A host that has been away this long is given no new threads, and is no longer listed. */
const FORGOTTEN_MS = 30 * 86_400_000;

export interface Member extends Announcement, Caller {
  seenAt: number;
  /** Requests that were sent to it since it last said how busy it is. */
  routed: number;
}

/** The hosts that the gateway knows. They are stored, so that after a restart one that is offline can still be named. */
export class Fleet {
  readonly #records: Collection<Member>;
  readonly #members = new Map<string, Member>();
  /** A gateway that has been deaf cannot tell who else was away. */
  #listeningSince = Date.now();
  #heardAt = Date.now();

  private constructor(collections: Collections) {
    this.#records = collections('hosts', z.custom<Member>());
  }

  static async open(collections: Collections): Promise<Fleet> {
    const fleet = new Fleet(collections);
    for await (const [name, member] of fleet.#records.entries()) fleet.#members.set(name, member);
    return fleet;
  }

  all(): Member[] {
    const recent = [...this.#members.values()].filter(({ seenAt }) => Date.now() - seenAt < FORGOTTEN_MS);
    return recent.sort((a, b) => a.host.localeCompare(b.host));
  }

  get(name: string): Member | undefined {
    return this.#members.get(name);
  }

  isOnline({ isLeaving, seenAt }: Member): boolean {
    return !isLeaving && Date.now() - seenAt < OFFLINE_MS;
  }

  /** After an outage of the gateway's own, nobody has been heard lately. Then it is those that were heard last. */
  isLikelyUp({ isLeaving, seenAt }: Member): boolean {
    return !isLeaving && this.all().every((other) => other.seenAt - seenAt < OFFLINE_MS);
  }

  /** Offline, and not merely unheard. */
  isMissing(member: Member): boolean {
    return member.isLeaving === true || (!this.isOnline(member) && this.#heardAt - this.#listeningSince > OFFLINE_MS);
  }

  /** Makes sure that the server answers. Call it every heartbeat. */
  async listen(): Promise<void> {
    await this.#records.get('');
    if (Date.now() - this.#heardAt > 2 * HEARTBEAT_MS) this.#listeningSince = Date.now();
    this.#heardAt = Date.now();
  }

  async announce(from: Caller, announcement: Announcement): Promise<void> {
    const known = this.#members.get(from.host);
    if (known && known.machine !== from.machine && this.isOnline(known)) {
      throw new ChatError(
        'unauthorised',
        `Another machine is online as ${from.host}. Give this one another relay.host.`,
      );
    }
    const member = { ...announcement, ...from, seenAt: Date.now(), routed: 0 };
    this.#members.set(from.host, member);
    await this.#records.set(from.host, member);
  }
}
