import type { Bot } from '../bot/commands/context.ts';
import { busySlots } from '../model/task.ts';
import { isOpen, tasksOf } from '../model/turn.ts';
import type { Announcement } from '../ports/relay.ts';
import { isLocal } from '../settings/access.ts';
import { modeNames } from '../settings/modes.ts';

/** Asking harnesses for their versions starts processes, which is too much for every heartbeat. */
const VERSIONS_MS = 300_000;

/** Returns a function that describes this host to its gateway. It names workspaces and never their paths. */
export function announcer({ settings, ledger, manager }: Bot): () => Promise<Announcement> {
  const readVersions = (): Promise<Announcement['harnesses']> =>
    Promise.all(
      settings().harnesses.map(async ({ name }) => ({ name, version: await manager.harnesses.version(name) })),
    );
  let versions = readVersions();
  // The old versions stay in use until the new ones are known, so that a heartbeat never waits for a process.
  setInterval(async () => {
    versions = Promise.resolve(await readVersions());
  }, VERSIONS_MS).unref();

  return async () => {
    const harnesses = await versions;
    const config = settings();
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
    };
  };
}
