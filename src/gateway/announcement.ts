import type { BotParts } from '../bot/commands/context.ts';
import { isLocal } from '../bot/intake/access.ts';
import { busySlots } from '../model/task.ts';
import { isOpen, tasksOf } from '../model/turn.ts';
import type { Announcement } from '../ports/relay.ts';
import { modeNames } from '../settings/modes.ts';

/** Looking for harnesses starts processes, which is too much for every heartbeat. */
const LOOK_EVERY_MS = 300_000;

/** Gives what a host tells its gateway. It names workspaces and never their paths. */
export function announcer({ config, ledger, manager }: BotParts): () => Promise<Announcement> {
  const look = (): Promise<Announcement['harnesses']> =>
    Promise.all(config.harnesses.map(async ({ name }) => ({ name, version: await manager.harnesses.version(name) })));
  let harnesses = look();
  setInterval(
    () =>
      void look().then((found) => {
        harnesses = Promise.resolve(found);
      }),
    LOOK_EVERY_MS,
  ).unref();

  return async () => {
    const found = await harnesses;
    const tasks = tasksOf(ledger.live());
    return {
      access: config.access,
      workspaces: config.workspaces.map(({ name, channels }) => ({ name, channels })),
      harnesses: found,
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
