import { scopeOf, type Thread } from '../../model/thread.ts';
import type { Message } from '../../ports/chat.ts';
import type { Command } from '../grammar/command.ts';
import type { SeenInputs } from './seen.ts';

/** Stores when a `cancel` was sent. A request that is redelivered or relayed can arrive after the `cancel` meant for it. */
export async function recordCancel(seen: SeenInputs, cancel: Message, { target = '' }: Command): Promise<void> {
  const { thread, person, at, direct, isReply } = cancel;
  // In a direct message, a `cancel` outside any thread applies to the whole chat.
  const key = `cancel:${direct && !isReply ? channelScope(thread) : scopeOf(thread)}:${person}:${target}`;
  if (at !== undefined && at > ((await seen.timeOf(key)) ?? 0)) await seen.mark(key, at);
}

/** Who has cancelled this request since it was sent. An admin's bare `cancel` counts only for the admin's own requests. */
export async function cancellerOf(
  seen: SeenInputs,
  { thread, person, at, direct }: Message,
  { harness, admins }: { harness?: string; admins: readonly string[] },
): Promise<string | undefined> {
  if (at === undefined) return undefined;
  const scopes = [scopeOf(thread), ...(direct ? [channelScope(thread)] : [])];
  for (const by of new Set([person, ...admins])) {
    const targets = ['all', ...(harness ? [harness.toLowerCase()] : []), ...(by === person ? [''] : [])];
    const keys = scopes.flatMap((scope) => targets.map((target) => `cancel:${scope}:${by}:${target}`));
    if ((await Promise.all(keys.map((key) => seen.timeOf(key)))).some((time = 0) => time > at)) return by;
  }
  return undefined;
}

/** The key for all threads of a channel, where `scopeOf` is the key for one. */
export function channelScope(thread: Thread): string {
  return scopeOf({ ...thread, id: '*' });
}
