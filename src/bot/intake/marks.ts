import type { SeenInputs } from './seen.ts';

/** Records that a message has been dealt with and ran nothing, as when it was refused. An edit of it may then still run. */
export function markUnrun(seen: SeenInputs, key: string): Promise<void> {
  return seen.mark(`unrun:${key}`);
}

export async function isUnrun(seen: SeenInputs, key: string): Promise<boolean> {
  return Boolean(await seen.timeOf(`unrun:${key}`));
}

/** A mark cannot be removed, but one with no time counts as none, and goes at the next pruning. */
export function clearUnrun(seen: SeenInputs, key: string): Promise<void> {
  return seen.mark(`unrun:${key}`, 0);
}

export function markDeleted(seen: SeenInputs, key: string): Promise<void> {
  return seen.mark(`deleted:${key}`);
}

export function isDeleted(seen: SeenInputs, key: string): Promise<boolean> {
  return seen.has(`deleted:${key}`);
}

export async function wasDeletedSince(seen: SeenInputs, key: string, since: number): Promise<boolean> {
  return ((await seen.timeOf(`deleted:${key}`)) ?? 0) > since;
}
