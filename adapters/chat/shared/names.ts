import type { Named } from '../../../src/ports/chat.ts';
import { after } from '../../../src/util/timers.ts';
import { unlessRefused } from './refusals.ts';

const KEPT_MS = 3_600_000;

export type NameOf = (of: Named) => Promise<string | undefined>;

/** Each name costs a call, so an answer is kept for a while, and so is a refusal. */
export function remembered(lookUp: NameOf): NameOf {
  const names = new Map<string, Promise<string | undefined>>();
  return (of) => {
    const id = 'person' in of ? of.person : of.channel;
    const known = names.get(id);
    if (known) return known;
    const name = unlessRefused(lookUp(of));
    const forget = (): void => void names.delete(id);
    names.set(id, name);
    name.then(() => after(KEPT_MS, forget).unref(), forget);
    return name;
  };
}

/** A name goes into a request as one word. Anyone chooses their own, and further words could pass for flags. */
export function asOneWord(name: string): string {
  return name.trim().replace(/[^\p{L}\p{M}\p{N}.-]+/gu, '_');
}
