import { Outbox } from '../board/outbox/outbox.ts';
import { actorOf } from '../bot/intake/access.ts';
import { SeenInputs } from '../bot/intake/seen.ts';
import { type Chat, ChatError } from '../ports/chat.ts';
import type { Log } from '../ports/log.ts';
import { type Call, type Caller, type Exchange, HEARTBEAT_MS } from '../ports/relay.ts';
import type { Config } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';
import { pause } from '../util/timers.ts';
import { ChatProxy } from './chat-proxy.ts';
import { Fleet } from './fleet.ts';
import { OfflineNotices } from './offline-notices.ts';
import { Router } from './router.ts';

export interface GatewayOptions {
  config: Config;
  chats: readonly Chat[];
  exchange: Exchange;
  log: Log;
  onLost(error: Error): void;
}

/** Holds the chat connections for any number of hosts. It runs nothing, and keeps nothing on its own machine. */
export async function openGateway({
  config,
  chats,
  exchange,
  log,
  onLost,
}: GatewayOptions): Promise<{ close(): Promise<void> }> {
  const { collections } = exchange;
  const [fleet, seen] = [await Fleet.open(collections), new SeenInputs(collections, log)];
  const [outboxes, windows] = [new Map<string, Outbox>(), new Map<string, ChatProxy>()];
  const absences = new OfflineNotices({ exchange, fleet, seen, outboxes });
  for (const chat of chats) {
    const outbox = new Outbox(chat, { ...config, ...{ settings: () => config }, collections, log });
    outboxes.set(chat.platform, outbox);
    windows.set(
      chat.platform,
      new ChatProxy(chat, outbox, collections, (person) => actorOf(chat.platform, person, config) !== undefined),
    );
    const router = new Router({ config, chat, outbox, exchange, fleet, absences, seen, log });
    const unsent = await outbox.unsent();
    await chat.start(router, onLost);
    outbox.resend(unsent);
    router.reconnected();
  }

  async function answer(from: Caller, call: Call): Promise<unknown> {
    if (call.kind === 'announce') return fleet.announce(from, call.announcement);
    const platform = call.kind === 'download' ? call.platform : call.thread.platform;
    const window = windows.get(platform);
    if (!window) throw new ChatError('thread_gone', `The gateway is not connected to ${platform}`);
    return window.answer(from.host, call);
  }
  exchange.serve({ call: answer, reminder: (note) => absences.remember(note) });

  const stopping = new AbortController();
  void (async (): Promise<void> => {
    while (!stopping.signal.aborted) {
      await absences.sweep().catch((error) => log.warn({ error: messageOf(error) }, 'could not check on the hosts'));
      await pause(HEARTBEAT_MS, stopping.signal);
    }
  })();

  return {
    async close() {
      stopping.abort();
      await Promise.all(chats.map((chat) => chat.stop()));
      for (const outbox of outboxes.values()) outbox.stop();
      await exchange.close();
    },
  };
}
