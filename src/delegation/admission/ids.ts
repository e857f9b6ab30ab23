import { randomBytes, randomInt } from 'node:crypto';

// Without the letters and digits that people mistake for each other.
const LETTERS = 'abcdefghjkmnpqrstuvwxyz';
const DIGITS = '23456789';

/** Short enough to type on a phone, so it may be taken already: check before using it. */
export function randomTaskId(): string {
  const any = LETTERS + DIGITS;
  return [LETTERS, DIGITS, any, any, any].map((set) => set[randomInt(set.length)]).join('');
}

/** Sorts newest first, which lets the store list recent turns without reading the rest. */
export function newTurnId(now: number): string {
  return `${(36 ** 9 - 1 - now).toString(36)}${randomBytes(2).toString('hex')}`;
}
