import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Outbox } from '../board/outbox/outbox.ts';
import { ThreadOpener } from '../board/outbox/thread-opener.ts';
import { Presenter } from '../board/presenter.ts';
import { SeenInputs } from '../bot/intake/seen.ts';
import { createResponder, type Responder } from '../bot/responder.ts';
import { ChatContextReader } from '../bot/thread-context/reader.ts';
import { Channels } from '../bot/unattended/channels.ts';
import { firingsIn } from '../bot/unattended/firings.ts';
import { ConfiguredRequests } from '../bot/unattended/requests.ts';
import { Triggers } from '../bot/unattended/triggers.ts';
import type { Manager } from '../delegation/manager.ts';
import { type Announcer, announcer } from '../gateway/announcement.ts';
import { TERMINAL } from '../model/thread.ts';
import { LocalOperatorApi } from '../operator/api.ts';
import { type SocketServer, serveSocket } from '../operator/socket/server.ts';
import type { AppMessage, Chat } from '../ports/chat.ts';
import type { Collections } from '../ports/collections.ts';
import type { Harness } from '../ports/harness.ts';
import type { Log } from '../ports/log.ts';
import type { OperatorApi, Reloaded } from '../ports/operator.ts';
import type { Acceptance } from '../ports/relay.ts';
import type { HostEnvironment } from '../process/environment.ts';
import { isLocal } from '../settings/access.ts';
import type { Config } from '../settings/config.ts';
import { claimInstallation } from '../store/installation.ts';
import { Ledger } from '../store/ledger.ts';
import { lockDataDir } from '../store/lock.ts';
import { openStore } from '../store/store.ts';
import { messageOf } from '../util/strings.ts';
import { pause } from '../util/timers.ts';
import { loadHarnesses } from './harnesses.ts';
import type { LiveConfig } from './live-config.ts';
import { openManager } from './manager.ts';
import { connectPlatform, type Service } from './service.ts';

/** How long a stop waits for the last edits. What is left over is shown at the next start. */
const LAST_EDITS_MS = 3000;
/** How long a start waits for the search for missed cancels. */
const CATCH_UP_MS = 10_000;

export interface HostOptions {
  config: Config;
  /** Present if the config can be reloaded while the host runs. */
  live?: LiveConfig;
  log: Log;
  /** The chat platforms that will be connected. */
  platforms: readonly string[];
  /** The host serves one terminal command, and leaves tasks that were queued earlier for the next `start`. */
  oneShot?: boolean;
  /** What processes take their environment from, in place of this process's own. */
  hostEnv?: HostEnvironment;
  /** These stand in for the config's harnesses of the same names. */
  harnesses?: ReadonlyMap<string, Harness>;
}

/** The one process that owns a data folder, with its parts wired together. */
export interface Host extends Service {
  collections: Collections;
  manager: Manager;
  operator: OperatorApi;
  installation: string;
  announcer(): Announcer;
  /** Takes in what a gateway says about its fleet. */
  onAccepted(acceptance: Acceptance): void;
  onChange(listener: () => void): void;
  /** Lets tasks start, and opens the socket for terminal commands. */
  serve(): Promise<void>;
  /** Whether a task is live or a terminal is connected. */
  isBusy(): boolean;
  /** Running tasks end as interrupted, with their work kept. */
  close(): Promise<void>;
}

/** `undefined` if another process has the data folder. */
export async function openHost(options: HostOptions): Promise<Host | undefined> {
  const { config, live, log } = options;
  const settings = live?.settings ?? (() => config);
  const unlock = claimDataDir(config.dataDir);
  if (!unlock) return undefined;
  const store = await openStore(config.dataDir, log);
  const release = await claimInstallation(config.dataDir, store);
  const { collections, installation } = store;
  const ledger = await Ledger.open(store, log, ({ platform }) => platform !== TERMINAL);
  const threads = new ChatContextReader(settings);
  const harnessesOf = async (of: Config) => new Map([...(await loadHarnesses(of)), ...(options.harnesses ?? [])]);
  const harnesses = await harnessesOf(config);
  const manager = await openManager({
    settings,
    store,
    ledger,
    threadReader: threads,
    linkTo: async (thread) => connected.find(({ chat }) => chat.platform === thread.platform)?.chat.link?.(thread),
    log,
    harnesses,
    platforms: new Set([TERMINAL, ...options.platforms]),
    oneShot: options.oneShot,
    hostEnv: options.hostEnv ?? process.env,
  });
  const presenter = new Presenter({ settings, ledger, progress: manager.progress, cancel: manager.cancel, log });
  const bot = { settings, ledger, manager };
  const seen = new SeenInputs(collections, log);
  const channels = new Channels();
  const requests = new ConfiguredRequests(bot, { channels, seen });
  const triggers = new Triggers(requests, { settings, collections, log });
  const operator = new LocalOperatorApi({ ...bot, presenter, seen, channels, reload, log });
  const inboxes: Responder[] = [];
  const connected: { chat: Chat; outbox: Outbox }[] = [];
  let server: SocketServer | undefined;

  async function reload(): Promise<Reloaded> {
    if (!live) throw new Error('The data folder is in use by the demo or by `threadlane run`, which do not reload.');
    const outcome = await live.reload(async (next) => {
      // A harness that has left the config stays in the map, since a running task may have to prompt it again.
      for (const [name, harness] of await harnessesOf(next)) {
        harnesses.set(name, harness);
        manager.harnesses.forget(name);
      }
    });
    await manager.reconfigure();
    log.info(outcome, 'asked to reload');
    return outcome;
  }

  return {
    collections,
    manager,
    operator,
    installation,
    announcer: () => announcer(bot),
    onAccepted({ schedulesElsewhere, people }) {
      manager.schedules.elsewhere = schedulesElsewhere;
      requests.gatewayPeople = people;
    },
    onChange: (listener) => void ledger.subscribe(listener),

    async connect(chat, onLost, signal) {
      const outbox = new Outbox(chat, { settings, collections, log });
      const inbox = createResponder(bot, { chat, outbox, presenter, collections, seen, log });
      // Register the inbox before connecting, so that close() drains it even if the connection never opens.
      inboxes.push(inbox);
      if (!isLocal(chat.platform))
        channels.connect(chat.platform, { outbox, opener: new ThreadOpener(chat, { settings, collections }) });
      const appMessage = (message: AppMessage) => triggers.hear(message);
      await connectPlatform(chat, { inbox: { ...inbox, appMessage }, outbox, log }, onLost, signal);
      connected.push({ chat, outbox });
      threads.connect(chat);
      operator.chats.connect(chat, outbox);
      presenter.connect(chat.platform, outbox);
      // Look for missed cancels before `serve` starts the queue, so that a task cancelled meanwhile never starts.
      await Promise.race([inbox.catchUp(), pause(CATCH_UP_MS)]);
    },

    async serve() {
      server = await serveSocket(operator, config.dataDir, log);
      manager.start();
      if (!options.oneShot) void manager.schedules.start(firingsIn(channels, requests));
    },

    isBusy: () => manager.isBusy() || Boolean(server?.callers()),

    async close() {
      server?.refuse();
      await Promise.all([...inboxes.map((inbox) => inbox.close()), triggers.close(), manager.stop()]);
      const shown = presenter.flush().then(() => Promise.all(connected.map(({ outbox }) => outbox.idle())));
      await Promise.race([shown, pause(LAST_EDITS_MS)]);
      presenter.stop();
      for (const { outbox } of connected) outbox.stop();
      await Promise.race([Promise.all([server?.close(), ...connected.map(({ chat }) => chat.stop())]), pause(1000)]);
      await ledger.close();
      store.close();
      release();
      unlock();
    },
  };
}

function claimDataDir(dataDir: string): (() => void) | undefined {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // The folder may lie inside a workspace, and must not end up in its checkpoints.
    if (readdirSync(dataDir).length === 0) writeFileSync(join(dataDir, '.gitignore'), '*\n');
    return lockDataDir(dataDir);
  } catch (error) {
    throw new Error(`Cannot use ${dataDir} as dataDir: ${messageOf(error)}`);
  }
}
