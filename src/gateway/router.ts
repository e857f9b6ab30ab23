import type { Outbox } from '../board/outbox/outbox.ts';
import { soleInChannel } from '../bot/commands/cancel.ts';
import { cancellerOf, channelScope } from '../bot/intake/early-cancel.ts';
import type { Arrival, InputHandler } from '../bot/intake/intake.ts';
import { markUnrun } from '../bot/intake/marks.ts';
import type { SeenInputs } from '../bot/intake/seen.ts';
import { setsOff } from '../bot/unattended/match.ts';
import { Refusal } from '../model/request.ts';
import { code, say } from '../model/text.ts';
import { MAIN_THREAD, scopeOf, type Thread } from '../model/thread.ts';
import { textView, type View } from '../model/view.ts';
import type { AppMessage, Chat, Click, Message } from '../ports/chat.ts';
import type { Input } from '../ports/relay.ts';
import { actorOf } from '../settings/access.ts';
import type { Settings } from '../settings/config.ts';
import { chooseHost, hostOfTask, hostsAsked, needsOf, takeHostFlag, vocabularyOf } from './choose-host.ts';
import type { Deliveries } from './deliveries.ts';
import type { Fleet, KnownHost } from './fleet.ts';
import { fleetView } from './status.ts';

interface Options {
  settings: Settings;
  chat: Pick<Chat, 'platform' | 'hearsReplies'>;
  outbox: Pick<Outbox, 'reply'>;
  deliveries: Deliveries;
  fleet: Fleet;
  seen: SeenInputs;
}

interface Router extends InputHandler {
  appMessage(message: AppMessage): Promise<void>;
  /** Passes on a reply without a mention, which the intake drops. A host has a hint for one while a question waits. */
  overhear(message: Message): Promise<void>;
}

/** Sends what passes one platform's intake to a host. An input counts as recorded once it is in that host's queue. */
export function createRouter({ settings, chat, outbox, deliveries, fleet, seen }: Options): Router {
  async function routeMessage(arrival: Arrival & Message, pinned: string | undefined): Promise<void> {
    const { key: _key, command, ...message } = arrival;
    const several = hostsAsked(arrival, fleet.all());
    if (several.length > 0)
      return void (await Promise.all(several.map((host) => send(host, arrival, inputOf(message)))));
    if (command?.name === 'status') {
      reply(arrival, fleetView(fleet, pinned));
      if (!pinned) return;
    }
    if (!pinned && !command && !arrival.editKey && (await cancellerOf(seen, message, settings().access))) {
      throw new Refusal('wrong_state', say`That was cancelled before it reached me, so nothing ran.`);
    }
    const { text, host: named } = takeHostFlag(message.text, vocabularyOf(fleet.all()));
    const current =
      hostOfTask(arrival, named && mayMove(message) ? undefined : pinned, fleet.all()) ??
      (command?.name === 'cancel' && message.direct ? hostOfDirectChat(message) : undefined);
    if (current && named && named.toLowerCase() !== current.toLowerCase()) {
      throw new Refusal(
        'bad_request',
        say`This thread stays on ${code(current)}, where its work is. Start a new one for ${code(named)}.`,
      );
    }
    const host = current ?? (await assignHost({ ...message, text }, named));
    await send(host, arrival, inputOf({ ...message, text }));
  }

  async function routeClick(arrival: Arrival & Click, pinned: string | undefined): Promise<void> {
    const host = hostsAsked(arrival, fleet.all())[0] ?? hostOfTask(arrival, pinned, fleet.all());
    if (!host) throw new Refusal('no_target', say`The gateway does not know which host this thread belongs to.`);
    const { key: _key, command: _command, ...click } = arrival;
    await send(host, arrival, { kind: 'click', click });
  }

  /** An alert goes to the same host each time while that is up, so that one host counts the trigger's `perHour`. */
  async function appMessage(message: AppMessage): Promise<void> {
    const { thread, id } = message;
    const key = `${thread.platform}:${thread.channel}:${id}`;
    const isConcerned = ({ triggers = [] }: KnownHost): boolean => triggers.some((one) => setsOff(message, one));
    await fleet.heardFromHosts(() => fleet.all().some(isConcerned));
    const hosts = fleet.all().filter(isConcerned);
    const first = hosts.find((host) => fleet.isLikelyUp(host)) ?? hosts[0];
    if (!first || (await seen.has(key))) return;
    const host = fleet.threadHosts.get(scopeOf(thread)) ?? first.host;
    await fleet.threadHosts.set(scopeOf(thread), host);
    await deliveries.send({ host, key, input: { kind: 'appMessage', message }, watch: { thread, mayExpire: true } });
    await seen.mark(key);
  }

  async function assignHost({ thread, person, direct, text }: Message, named: string | undefined): Promise<string> {
    const needs = { ...needsOf(text, fleet.all()), person, channel: thread.channel, host: named };
    const chosen = chooseHost(needs, fleet);
    if (!needs.pinsThread) return chosen.host;
    chosen.routed += 1;
    const scopes = [scopeOf(thread), ...(direct ? [channelScope(thread), mainScope(thread)] : [])];
    await Promise.all(scopes.map((scope) => fleet.threadHosts.set(scope, chosen.host)));
    return chosen.host;
  }

  /** The host that a `cancel` outside any thread is meant for. */
  function hostOfDirectChat({ thread }: Message): string | undefined {
    const live = fleet.all().flatMap(({ host, live }) => live.map((one) => ({ host, thread: one })));
    // A request that is still queued for its host is in no announcement, so fall back on the host that was chosen last.
    return soleInChannel(live, thread)?.host ?? fleet.threadHosts.get(channelScope(thread));
  }

  /** The host to which all of this channel goes, if it is a direct chat that a host takes for one thread. */
  function continuousHost(thread: Thread): KnownHost | undefined {
    const host = fleet.get(fleet.threadHosts.get(mainScope(thread)) ?? '');
    return host?.directChat === 'continuous' || thread.id === MAIN_THREAD ? host : undefined;
  }

  /** A continuous chat has no new threads, so `--host` moves it whenever nothing is live there. */
  function mayMove({ thread }: Message): boolean {
    return continuousHost(thread)?.live.every((other) => scopeOf(other) !== mainScope(thread)) === true;
  }

  async function hostOf(arrival: Arrival): Promise<string | undefined> {
    const { thread } = arrival;
    const known = (): string | undefined => continuousHost(thread)?.host ?? fleet.threadHosts.get(scopeOf(thread));
    const beginsThreadOn = ({ directChat }: KnownHost): boolean =>
      'text' in arrival && !arrival.isReply && !(arrival.direct && directChat === 'continuous');
    await fleet.heardFromHosts(
      () => known() !== undefined || (fleet.all().length > 0 && fleet.all().every(beginsThreadOn)),
    );
    return known();
  }

  function inputOf(message: Message): Input {
    return { kind: 'message', message, hearsReplies: chat.hearsReplies?.(message.thread) ?? true };
  }

  function send(host: string, { thread, key, command }: Arrival, input: Input): Promise<void> {
    // A host that is only cut off may still be running the task, so a cancel never expires.
    return deliveries.send({ host, key, input, watch: { thread, mayExpire: !command?.name.startsWith('cancel') } });
  }

  /** Resolves with false if it was refused. */
  async function explainingRefusal(arrival: Arrival, route: () => Promise<void>): Promise<boolean> {
    try {
      await route();
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply(arrival, textView(error.text));
      return false;
    }
  }

  function reply({ thread, key }: Arrival, view: View): void {
    void outbox.reply(thread, `gateway:${key}`, view);
  }

  return {
    appMessage,
    harnessNames: () => vocabularyOf(fleet.all()).harnesses,

    async overhear(message) {
      const { thread, id, person, addressed } = message;
      if (addressed || !actorOf(thread.platform, person, settings())) return;
      const host = fleet.all().find(({ live }) => live.some((other) => scopeOf(other) === scopeOf(thread)));
      const key = `${thread.platform}:${thread.channel}:${id}`;
      if (host && !(await seen.has(key))) await deliveries.send({ host: host.host, key, input: inputOf(message) });
    },

    ignores: async (arrival) => 'text' in arrival && !arrival.addressed && !(await hostOf(arrival)),

    async handle(arrival) {
      const pinned = await hostOf(arrival);
      const route = () => ('text' in arrival ? routeMessage(arrival, pinned) : routeClick(arrival, pinned));
      if (!(await explainingRefusal(arrival, route))) await markUnrun(seen, arrival.key);
      // Marked last: a host ignores an input that it gets twice, but one that was marked and never sent would be lost.
      await seen.mark(arrival.key);
    },

    async edited(edit) {
      const { key, editKey = key, command: _command, ...message } = edit;
      const host = await hostOf(edit);
      if (!host) return;
      await explainingRefusal(edit, async () => {
        const { text } = takeHostFlag(message.text, vocabularyOf(fleet.all()));
        await deliveries.send({ host, key: editKey, input: { kind: 'edited', message: { ...message, text } } });
      });
    },

    // A deletion names no thread, and so no host.
    async deleted(deleted) {
      const key = `deleted:${deleted.platform}:${deleted.channel}:${deleted.id}`;
      await Promise.all(
        fleet.all().map(({ host }) => deliveries.send({ host, key, input: { kind: 'deleted', deleted } })),
      );
    },

    reconnected: () => deliveries.askToCatchUp(chat.platform),
  };
}

function mainScope(thread: Thread): string {
  return scopeOf({ ...thread, id: MAIN_THREAD });
}
