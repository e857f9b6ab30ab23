import type { Task } from '../model/task.ts';
import { scopeOf } from '../model/thread.ts';
import type { Message } from '../ports/chat.ts';
import type { BotParts } from './commands/context.ts';
import type { Command } from './grammar/command.ts';
import type { Seen } from './seen.ts';

/** A request that is delivered a second time, or through a relay, can arrive after the `cancel` that was meant for it. */

export async function rememberCancel(
  seen: Seen,
  { thread, person, at }: Message,
  { target = 'all' }: Command,
): Promise<void> {
  if (at !== undefined) await seen.mark(`cancel:${scopeOf(thread)}:${person}:${target}`, at);
}

export async function applyLateCancels(
  { seen, config, manager }: BotParts & { seen: Seen },
  { thread, person, at }: Message,
  tasks: readonly Task[],
): Promise<void> {
  if (at === undefined) return;
  for (const by of new Set([person, ...config.access.admins])) {
    for (const { id, harness } of tasks) {
      const times = ['all', harness.toLowerCase()].map((target) =>
        seen.timeOf(`cancel:${scopeOf(thread)}:${by}:${target}`),
      );
      if ((await Promise.all(times)).some((time = 0) => time > at)) await manager.cancel([id], by);
    }
  }
}
