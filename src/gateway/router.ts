import type { Outbox } from '../board/outbox/outbox.ts';
import { soleInChannel } from '../bot/commands/cancel.ts';
import { cancellerOf, channelScope } from '../bot/intake/early-cancel.ts';
import type { Arrival, InputHandler } from '../bot/intake/intake.ts';
import type { SeenInputs } from '../bot/intake/seen.ts';
import { Refusal } from '../model/request.ts';
import { code, say } from '../model/text.ts';
import { scopeOf } from '../model/thread.ts';
import { textView, type View } from '../model/view.ts';
import type { Chat, Click, Message } from '../ports/chat.ts';
import type { Exchange, Input } from '../ports/relay.ts';
import type { Settings } from '../settings/config.ts';
import { chooseHost, needsOf, takeHostFlag, vocabularyOf } from './choose-host.ts';
import type { Fleet } from './fleet.ts';
import type { OfflineNotices } from './offline-notices.ts';
import { fleetView } from './status.ts';

interface Options {
  settings: Settings;
  chat: Pick<Chat, 'platform' | 'hearsReplies'>;
  outbox: Pick<Outbox, 'reply'>;
  exchange: Pick<Exchange, 'send'>;
  fleet: Fleet;
  notices: Pick<OfflineNotices, 'watch'>;
  seen: SeenInputs;
}

/** Sends what passes one platform's intake to a host. An input counts as recorded once it is in that host's queue. */
export function createRouter({ settings, chat, outbox, exchange, fleet, notices, seen }: Options): InputHandler {
  async function routeMessage(arrival: Arrival & Message, pinned: string | undefined): Promise<void> {
    const { key: _, command, ...message } = arrival;
    if (command?.name === 'status') {
      reply(arrival, fleetView(fleet, pinned));
      if (!pinned) return;
    }
    if (!pinned && !command && (await cancellerOf(seen, message, settings().access))) {
      throw new Refusal('wrong_state', say`That was cancelled before it reached me, so nothing ran.`);
    }
    const current =
      pinned ?? (command?.name === 'cancel' && message.direct ? await hostOfDirectChat(message) : undefined);
    const { text, host: named } = takeHostFlag(message.text, vocabularyOf(fleet.all()));
    if (current && named && named.toLowerCase() !== current.toLowerCase()) {
      throw new Refusal(
        'bad_request',
        say`This thread stays on ${code(current)}, where its work is. Start a new one for ${code(named)}.`,
      );
    }
    const host = current ?? (await assignHost({ ...message, text }, named));
    const hearsReplies = chat.hearsReplies?.(message.thread) ?? true;
    await send(host, arrival, { kind: 'message', message: { ...message, text }, hearsReplies });
  }

  async function routeClick(arrival: Arrival & Click, pinned: string | undefined): Promise<void> {
    if (!pinned) throw new Refusal('no_target', say`The gateway does not know which host this thread belongs to.`);
    const { thread, id, person, action } = arrival;
    await send(pinned, arrival, { kind: 'click', click: { thread, id, person, action } });
  }

  async function assignHost({ thread, person, direct, text }: Message, named: string | undefined): Promise<string> {
    const needs = { ...needsOf(text, fleet.all()), person, channel: thread.channel, host: named };
    const chosen = chooseHost(needs, fleet);
    if (needs.pinsThread) {
      chosen.routed += 1;
      await fleet.threadHosts.set(scopeOf(thread), chosen.host);
      if (direct) await fleet.threadHosts.set(channelScope(thread), chosen.host);
    }
    return chosen.host;
  }

  /** The host that a `cancel` outside any thread is meant for. */
  async function hostOfDirectChat({ thread }: Message): Promise<string | undefined> {
    const live = fleet.all().flatMap(({ host, live }) => live.map((one) => ({ host, thread: one })));
    // A request that is still queued for its host is in no announcement, so fall back on the host that was chosen last.
    return soleInChannel(live, thread)?.host ?? fleet.threadHosts.get(channelScope(thread));
  }

  async function send(host: string, { thread, key, command }: Arrival, input: Input): Promise<void> {
    await exchange.send(host, key, input);
    // A host that is only cut off may still be running the task, so a cancel never expires.
    await notices.watch({ host, thread, key, step: 'check', mayExpire: !command?.name.startsWith('cancel') });
  }

  function reply({ thread, key }: Arrival, view: View): void {
    void outbox.reply(thread, `gateway:${key}`, view);
  }

  return {
    harnessNames: () => vocabularyOf(fleet.all()).harnesses,

    ignores: async (arrival) =>
      'text' in arrival && !arrival.addressed && !(await fleet.threadHosts.get(scopeOf(arrival.thread))),

    async handle(arrival) {
      const pinned = await fleet.threadHosts.get(scopeOf(arrival.thread));
      try {
        await ('text' in arrival ? routeMessage(arrival, pinned) : routeClick(arrival, pinned));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        reply(arrival, textView(error.text));
      }
      // Marked last: a host ignores an input that it gets twice, but one that was marked and never sent would be lost.
      await seen.mark(arrival.key);
    },

    reconnected() {
      const { platform } = chat;
      for (const { host } of fleet.all().filter(({ live }) => live.some((thread) => thread.platform === platform))) {
        exchange.send(host, `reconnected:${platform}`, { kind: 'reconnected', platform }).catch(() => {});
      }
    },
  };
}
