import { createHash } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Bot } from '../bot/commands/context.ts';
import { busySlots, isLive, offers } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { isOpen, type Turn, tasksOf } from '../model/turn.ts';
import { type Announcement, type Folder, RECORDS_KEPT_MS } from '../ports/relay.ts';
import { isLocal } from '../settings/access.ts';
import { modeNames } from '../settings/modes.ts';
import type { Ledger } from '../store/ledger.ts';

/** Asking harnesses for their versions starts processes, which is too much for every heartbeat. */
const VERSIONS_MS = 300_000;
/** Besides the open ones, the gateway is told the ids of the tasks in this many of the latest turns. */
const LATEST_TURNS = 100;

/** What a host tells its gateway. It names workspaces and never their paths. */
export interface Announcer {
  folder: Folder;
  describe(): Promise<Announcement>;
  threads(): Promise<Thread[]>;
}

export function announcer({ settings, ledger, manager }: Bot): Announcer {
  const readVersions = (): Promise<Announcement['harnesses']> =>
    Promise.all(
      settings().harnesses.map(async ({ name }) => ({ name, version: await manager.harnesses.version(name) })),
    );
  let versions = readVersions();
  let versionsOf = settings();
  // The old versions stay in use until the new ones are known, so that a heartbeat never waits for a process.
  async function refreshVersions(): Promise<void> {
    versionsOf = settings();
    versions = Promise.resolve(await readVersions());
  }
  setInterval(refreshVersions, VERSIONS_MS).unref();
  const taskIds = followTaskIds(ledger);

  async function describe(): Promise<Announcement> {
    const harnesses = await versions;
    const config = settings();
    if (config !== versionsOf) void refreshVersions();
    const tasks = tasksOf(ledger.live());
    return {
      access: config.access,
      workspaces: config.workspaces.map(({ name, channels }) => ({ name, channels })),
      harnesses,
      modes: modeNames(config.modes),
      slots: {
        busy: busySlots(tasks),
        total: config.limits.concurrent,
        queued: tasks.filter(({ state }) => state === 'queued').length,
      },
      queueTimeout: config.limits.queueTimeout,
      live: ledger
        .live()
        .filter((turn) => isOpen(turn) && !isLocal(turn.thread.platform))
        .map(({ thread }) => thread),
      tasks: await taskIds(),
      directChat: config.directChat,
      schedules: (await manager.schedules.list()).map(({ name, channel, since }) => ({ name, channel, since })),
      triggers: Object.values(config.triggers).map(({ channel, app, match }) => ({ channel, app, match })),
    };
  }

  async function threads(): Promise<Thread[]> {
    const turns = await openAndRecent(ledger, ({ startedAt }) => ledger.clock.now() - startedAt < RECORDS_KEPT_MS);
    const inChat = turns.map(({ thread }) => thread).filter(({ platform }) => !isLocal(platform));
    return [...new Map(inChat.map((thread) => [scopeOf(thread), thread])).values()];
  }

  return { folder: folderOf(settings().dataDir), describe, threads };
}

/** The turns that are live or pending, then the newest of the others for as long as `isRecent` holds. */
async function openAndRecent(ledger: Ledger, isRecent: (turn: Turn, count: number) => boolean): Promise<Turn[]> {
  const turns = new Map<string, Turn>();
  for await (const turn of ledger.turns('pending')) turns.set(turn.id, turn);
  const open = turns.size;
  for await (const turn of ledger.turns('all')) {
    if (turns.has(turn.id)) continue;
    if (!isRecent(turn, turns.size - open)) break;
    turns.set(turn.id, turn);
  }
  return [...turns.values()];
}

/** Reads the store once and then follows the ledger, since the ids go out with every heartbeat. */
function followTaskIds(ledger: Ledger): () => Promise<string[]> {
  const turns = new Map<string, { ids: string[]; isWanted: boolean }>();
  const note = ({ id, tasks }: Turn): void => {
    const isWanted = tasks.some((task) => isLive(task) || offers(task, 'pending'));
    turns.set(id, { ids: tasks.map((task) => task.id), isWanted });
  };
  ledger.subscribe(note);
  const loaded = openAndRecent(ledger, (_turn, count) => count < LATEST_TURNS).then(
    (stored) => stored.filter(({ id }) => !turns.has(id)).forEach(note),
    // Without the older ids, a command still finds its task in the task's own thread.
    () => {},
  );
  return async () => {
    await loaded;
    // Turn ids sort newest first.
    const settled = [...turns].flatMap(([id, { isWanted }]) => (isWanted ? [] : id)).sort();
    for (const id of settled.slice(LATEST_TURNS)) turns.delete(id);
    return [...turns.values()].flatMap(({ ids }) => ids);
  };
}

function folderOf(dataDir: string): Folder {
  const place = createHash('sha256').update(`${hostname()}:${realpathSync(dataDir)}`);
  return {
    inode: String(statSync(join(dataDir, 'store.sqlite'), { bigint: true }).ino),
    place: place.digest('hex').slice(0, 16),
  };
}
