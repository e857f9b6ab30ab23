import { onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { openGateway } from '../../src/app/gateway.ts';
import { liveConfig } from '../../src/app/live-config.ts';
import { OFFLINE_MS } from '../../src/gateway/fleet.ts';
import type { Message } from '../../src/ports/chat.ts';
import { type Announcement, type Call, EDITION, HEARTBEAT_MS } from '../../src/ports/relay.ts';
import type { Config } from '../../src/settings/config.ts';
import { openStore } from '../../src/store/store.ts';
import { log, memoryChat } from '../bot/memory-chat.ts';
import { tempDir } from '../support/repo.ts';
import { MemoryExchange } from './memory-exchange.ts';

const HOST: Announcement = {
  access: { users: ['UALICE', 'UBOB'], admins: ['UROOT'] },
  workspaces: [{ name: 'shop', channels: [] }],
  harnesses: [{ name: 'ant', version: '1.0' }],
  modes: ['review'],
  slots: { busy: 0, total: 4, queued: 0 },
  queueTimeout: 60_000,
  live: [],
  edition: EDITION,
};

export const seconds = (count: number) => vi.advanceTimersByTimeAsync(count * 1000);

/** The real gateway, outbox and keyv on a fake clock. Each host is only its heartbeat and its queue. */
export async function startGateway(hosts: Record<string, Partial<Announcement>>) {
  vi.useFakeTimers();
  const store = await openStore(tempDir(), log);
  const exchange = Object.assign(new MemoryExchange(), { collections: store.collections });
  const platform = memoryChat();
  const access = { users: ['UALICE', 'UBOB', 'UCAROL'], admins: ['UROOT'] };
  let config: Config = { ...parseConfig('gateway.yaml', '', {}), access };
  const open = () => openGateway({ ...liveConfig(config, {}), settings: () => config }, exchange, log);
  let gateway = await open();
  const online = new Map<string, Partial<Announcement>>();

  const call = async (host: string, request: Call, machine = host) =>
    exchange.handlers?.call({ host, machine }, request);
  async function announce(host: string, more: Partial<Announcement> = {}, machine = host) {
    const announcement = { ...HOST, ...hosts[host], ...more };
    const acceptance = await call(host, { kind: 'announce', announcement }, machine);
    online.set(host, more);
    return acceptance;
  }
  async function start() {
    await gateway.connect(platform.chat, () => {});
    await gateway.serve();
  }
  await start();
  for (const host of Object.keys(hosts)) await announce(host);
  setInterval(() => {
    for (const [host, more] of online) void announce(host, more);
  }, HEARTBEAT_MS);
  // A gateway that starts with no records waits this long for its hosts to report their threads.
  await vi.advanceTimersByTimeAsync(OFFLINE_MS);
  onTestFinished(async () => {
    await gateway.close();
    vi.useRealTimers();
    store.close();
  });

  /** What has been sent to hosts since the last look, as `host: text`. */
  const routed = () =>
    Object.keys(hosts).flatMap((host) =>
      exchange.take(host).map((input) => {
        if (input.kind === 'message') return `${host}: ${input.message.text}`;
        if (input.kind === 'click') return `${host}: [${input.click.action}]`;
        return `${host}: (${input.kind}${'message' in input ? ` ${input.message.text}` : ''})`;
      }),
    );
  async function replies(message: Message) {
    await seconds(0);
    return platform.replies(message);
  }

  return {
    ...platform,
    exchange,
    call,
    announce,
    routed,
    replies,
    /** Says something, and gives the gateway's own replies in that thread. */
    ask: async (text: string, more?: Partial<Message>) => (await replies(await platform.say(text, more))).join('\n'),
    /** Stops a host's heartbeat, as a crash would. */
    kill: (host: string) => void online.delete(host),
    reconfigure(change: Partial<Config>) {
      config = { ...config, ...change };
    },
    async restart(downSeconds = 0) {
      await gateway.close();
      await seconds(downSeconds);
      gateway = await open();
      await start();
    },
  };
}
