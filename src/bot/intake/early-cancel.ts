import { scopeOf } from '../../model/thread.ts';
import type { Message } from '../../ports/chat.ts';
import type { Command } from '../grammar/command.ts';
import type { SeenInputs } from './seen.ts';

/** A request that is delivered a second time, or through a relay, can arrive after the `cancel` that was meant for it. */

export async function rememberCancel(seen: SeenInputs, cancel: Message, { target = '' }: Command): Promise<void> {
  const { thread, person, at, direct, isReply } = cancel;
  // In a direct message, a `cancel` on its own is about the whole conversation.
  const key = `cancel:${scopeOf(direct && !isReply ? { ...thread, id: '*' } : thread)}:${person}:${target}`;
  if (at !== undefined && at > ((await seen.timeOf(key)) ?? 0)) await seen.mark(key, at);
}

/** Who has cancelled this request since it was sent, if anyone. An admin's bare `cancel` may have meant only their own. */
export async function cancellerOf(
  seen: SeenInputs,
  { thread, person, at, direct }: Message,
  { harness, admins }: { harness?: string; admins: readonly string[] },
): Promise<string | undefined> {
  if (at === undefined) return undefined;
  const scopes = [thread, ...(direct ? [{ ...thread, id: '*' }] : [])].map(scopeOf);
  for (const by of new Set([person, ...admins])) {
    const targets = ['all', ...(harness ? [harness.toLowerCase()] : []), ...(by === person ? [''] : [])];
    const keys = scopes.flatMap((scope) => targets.map((target) => `cancel:${scope}:${by}:${target}`));
    if ((await Promise.all(keys.map((key) => seen.timeOf(key)))).some((time = 0) => time > at)) return by;
  }
  return undefined;
}
