import { randomBytes, randomInt } from 'node:crypto';
import type { LedgerReader } from '../../store/reader.ts';

// These leave out the letters and digits that people mistake for each other.
const LETTERS = 'abcdefghjkmnpqrstuvwxyz';
const DIGITS = '23456789';

/** A task's id is short enough to type on a phone, so a random one may be taken already. */
export async function freeTaskId(ledger: LedgerReader, siblings: readonly { id: string }[]): Promise<string> {
  const any = LETTERS + DIGITS;
  for (;;) {
    const id = [LETTERS, DIGITS, any, any, any].map((set) => set[randomInt(set.length)]).join('');
    if (!siblings.some((task) => task.id === id) && !(await ledger.findTask(id))) return id;
  }
}

/** Turn ids sort newest first, which lets the store list recent turns without reading the rest. */
export function newTurnId(now: number): string {
  return `${(36 ** 9 - 1 - now).toString(36)}${randomBytes(2).toString('hex')}`;
}
