import { z } from 'zod';
import type { Outbox } from '../board/outbox/outbox.ts';
import { parseCommand } from '../bot/grammar/command.ts';
import { actorOf, turnAway } from '../bot/intake/access.ts';
import { cancellerOf, rememberCancel } from '../bot/intake/early-cancel.ts';
import { keyOf, type SeenInputs } from '../bot/intake/seen.ts';
import { Refusal } from '../model/request.ts';
import { code, say } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { textView, type View } from '../model/view.ts';
import type { Chat, Click, Inbox, Message } from '../ports/chat.ts';
import type { Collection } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import type { Exchange, Input } from '../ports/relay.ts';
import type { Config } from '../settings/config.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { chooseHost, takeHostFlag, vocabularyOf, wishIn } from './choose.ts';
import type { Fleet } from './fleet.ts';
import type { OfflineNotices } from './offline-notices.ts';
import { fleetView } from './status.ts';

export interface RouterParts {
  config: Pick<Config, 'access'>;
  chat: Chat;
  outbox: Outbox;
  exchange: Exchange;
  fleet: Fleet;
  absences: OfflineNotices;
  seen: SeenInputs;
  log: Log;
}

/** What arrives from one platform at the gateway. An input is on record once it is in its host's queue. */
export class Router implements Inbox {
  readonly #parts: RouterParts;
  /** A thread stays with its first host, since its lanes and artifacts exist only there. */
  readonly #homes: Collection<string>;
  readonly #threads = new KeyedMutex();

  constructor(parts: RouterParts) {
    this.#parts = parts;
    this.#homes = parts.exchange.collections('threads', z.string());
  }

  async message(message: Message): Promise<void> {
    const { thread, addressed, text } = message;
    const { fleet, seen, config } = this.#parts;
    const parsed = parseCommand(text, vocabularyOf(fleet.all()).harnesses);
    const command = parsed?.name;
    if (!addressed && command !== 'cancel') return;
    await this.#take(message, async (key, home) => {
      if (command === 'status') this.#reply(thread, key, fleetView(this.#parts.fleet, home));
      if (!home && parsed?.name === 'cancel') await rememberCancel(seen, message, parsed);
      if (!home && (command === 'status' || !addressed)) return;
      if (!home && !parsed && (await cancellerOf(seen, message, config.access))) {
        throw new Refusal('wrong_state', say`That was cancelled before it reached me, so nothing ran.`);
      }
      const [host, rest] = await this.#route(
        message,
        home ?? (command === 'cancel' ? await this.#liveIn(message) : undefined),
      );
      const hearsReplies = this.#parts.chat.hearsReplies?.(thread) ?? true;
      // A host that is only cut off may still be running the task, so a cancel waits for it however long.
      await this.#send(
        host,
        thread,
        key,
        { kind: 'message', message: { ...message, text: rest }, hearsReplies },
        command !== 'cancel',
      );
    });
  }

  click(click: Click): Promise<void> {
    return this.#take({ ...click, addressed: true }, async (key, home) => {
      if (!home) throw new Refusal('no_target', say`The gateway does not know which host this thread belongs to.`);
      await this.#send(home, click.thread, key, { kind: 'click', click }, !click.action.startsWith('cancel'));
    });
  }

  reconnected(): void {
    const { fleet, exchange, chat } = this.#parts;
    const { platform } = chat;
    for (const { host } of fleet.all().filter(({ live }) => live.some((thread) => thread.platform === platform))) {
      exchange.send(host, `reconnected:${platform}`, { kind: 'reconnected', platform }).catch(() => {});
    }
  }

  #take(
    { thread, id, person, addressed }: Pick<Message, 'thread' | 'id' | 'person' | 'addressed'>,
    forward: (key: string, home: string | undefined) => Promise<void>,
  ): Promise<void> {
    const { config, seen } = this.#parts;
    const key = keyOf(thread, id);
    return this.#threads.run(scopeOf(thread), async () => {
      const [isOld, home] = await Promise.all([seen.has(key), this.#homes.get(scopeOf(thread))]);
      if (isOld) return;
      try {
        if (actorOf(thread.platform, person, config)) await forward(key, home);
        else if (addressed || home) await turnAway(this.#parts, thread, person, key);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#reply(thread, key, textView(error.text));
      }
      // Only now, since a host takes the same input twice without harm, and one that was never sent is lost.
      await seen.mark(key);
    });
  }

  async #route(
    { thread, person, direct, text: typed }: Message,
    home: string | undefined,
  ): Promise<[host: string, text: string]> {
    const { fleet } = this.#parts;
    const members = fleet.all();
    const vocabulary = vocabularyOf(members);
    const { text, host } = takeHostFlag(typed, vocabulary);
    if (home && host && host.toLowerCase() !== home.toLowerCase()) {
      throw new Refusal(
        'bad_request',
        say`This thread stays on ${code(home)}, where its work is. Start a new one for ${code(host)}.`,
      );
    }
    if (home) return [home, text];
    const wish = { ...wishIn(text, vocabulary, members), person, channel: thread.channel, host };
    const member = chooseHost(wish, members, (one) => fleet.isLikelyUp(one));
    if (wish.binds) {
      member.routed += 1;
      await this.#homes.set(scopeOf(thread), member.host);
      if (direct) await this.#homes.set(scopeOf({ ...thread, id: '*' }), member.host);
    }
    return [member.host, text];
  }

  /** In a direct message, a `cancel` on its own means the thread that is live. */
  async #liveIn({ thread, direct }: Message): Promise<string | undefined> {
    const isHere = ({ platform, channel }: Thread): boolean =>
      platform === thread.platform && channel === thread.channel;
    const hosts = direct
      ? this.#parts.fleet.all().flatMap(({ host, live }) => live.filter(isHere).map(() => host))
      : [];
    // A request that still waits for its host is in no announcement.
    if (hosts.length < 2) return hosts[0] ?? this.#homes.get(scopeOf({ ...thread, id: '*' }));
    throw new Refusal(
      'ambiguous',
      say`Tasks are live in ${hosts.length} threads. Say ${code('cancel')} in the one that you mean.`,
    );
  }

  async #send(host: string, thread: Thread, key: string, input: Input, mayExpire: boolean): Promise<void> {
    const { exchange, absences } = this.#parts;
    await exchange.send(host, key, input);
    await absences.watch({ host, thread, key, step: 'check', mayExpire });
  }

  #reply(thread: Thread, key: string, view: View): void {
    void this.#parts.outbox.reply(thread, `gateway:${key}`, view);
  }
}
