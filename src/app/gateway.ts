import { Outbox } from '../board/outbox/outbox.ts';
import { createIntake } from '../bot/intake/intake.ts';
import { SeenInputs } from '../bot/intake/seen.ts';
import { ChatProxy } from '../gateway/chat-proxy.ts';
import { Deliveries } from '../gateway/deliveries.ts';
import { Fleet } from '../gateway/fleet.ts';
import { createOfflineNotices } from '../gateway/offline-notices.ts';
import { createRouter } from '../gateway/router.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { type Chat, ChatError, type Message } from '../ports/chat.ts';
import type { Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { type Call, type Caller, type ChatCall, type Exchange, HEARTBEAT_MS } from '../ports/relay.ts';
import { messageOf } from '../util/strings.ts';
import { pause } from '../util/timers.ts';
import type { LiveConfig } from './live-config.ts';
import { connectPlatform, type Service } from './service.ts';

/** The gateway's way to the server: its queues and its records. `close` ends both. */
export type RelayServer = Exchange & { collections: Collections };

/** Wires a gateway, which holds the chat connections for many hosts. It runs no task, and stores nothing locally. */
export async function openGateway(
  { settings, reload }: Pick<LiveConfig, 'settings' | 'reload'>,
  exchange: RelayServer,
  log: Log,
): Promise<Service> {
  const { collections } = exchange;
  const fleet = await Fleet.open(collections);
  const seen = new SeenInputs(collections, log);
  const platforms = new Map<string, { chat: Chat; outbox: Outbox; proxy: ChatProxy }>();
  const notices = createOfflineNotices(exchange, fleet, seen, (platform) => platforms.get(platform)?.outbox);
  const deliveries = new Deliveries({ exchange, fleet, notices });
  const closing = new AbortController();

  async function answer(from: Caller, call: Call): Promise<unknown> {
    if (call.kind === 'announce') {
      const { users, admins } = settings().access;
      return { ...(await fleet.announce(from, call.announcement)), people: [...users, ...admins] };
    }
    if (call.kind === 'threads') return fleet.report(from.host, call.threads);
    if (call.kind === 'forget') return fleet.forget(call.host);
    if (call.kind === 'reload') return reload();
    const result = await callChat(from.host, call);
    if (call.kind === 'openThread') await fleet.threadHosts.set(scopeOf(result as Thread), from.host);
    return result;
  }

  function callChat(host: string, call: ChatCall): Promise<unknown> {
    const platform = 'platform' in call ? call.platform : call.thread.platform;
    const proxy = platforms.get(platform)?.proxy;
    if (!proxy) throw new ChatError('thread_gone', `The gateway is not connected to ${platform}`);
    return proxy.answer(host, call);
  }

  async function checkServer(): Promise<void> {
    const gone = await deliveries.gone();
    if (await fleet.pingServer()) return deliveries.confirm(gone);
    log.warn({}, 'the relay has lost its data; writing back what the gateway remembers');
    await fleet.rewrite();
    await deliveries.resend();
  }

  async function watchHosts(): Promise<void> {
    while (!closing.signal.aborted) {
      await checkServer()
        .then(notices.sweep)
        .catch((error) => log.warn({ error: messageOf(error) }, 'could not check on the hosts'));
      await pause(HEARTBEAT_MS, closing.signal);
    }
  }

  return {
    async connect(chat, onLost, signal) {
      const outbox = new Outbox(chat, { settings, collections, log });
      const router = createRouter({ settings, chat, outbox, deliveries, fleet, seen });
      const intake = createIntake(router, { settings, collections, seen, outbox, log });
      const message = (sent: Message) => intake.message(sent).then(() => router.overhear(sent));
      const inbox = { ...intake, message, appMessage: router.appMessage };
      await connectPlatform(chat, { inbox, outbox, log }, onLost, signal);
      platforms.set(chat.platform, { chat, outbox, proxy: new ChatProxy(chat, outbox, { collections, settings }) });
      // A `cancel` may have been sent while no gateway was running, so the hosts must look for one.
      router.reconnected();
    },

    async serve() {
      exchange.serve({ call: answer, reminder: notices.onReminder });
      fleet.startListening();
      void watchHosts();
    },

    async close() {
      closing.abort();
      await Promise.all([...platforms.values()].map(({ chat }) => chat.stop()));
      for (const { outbox } of platforms.values()) outbox.stop();
      await exchange.close();
    },
  };
}
