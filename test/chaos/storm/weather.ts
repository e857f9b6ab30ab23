import type { Fault, Platform } from '../world/platforms.ts';
import type { Dice } from './dice.ts';
import type { Tally } from './tally.ts';

const NAMES: Record<Fault, string> = { 429: '429', 500: '5xx', 503: '5xx', lost: 'lost response' };
const CALLS = ['post', 'post', 'post', 'edit', 'edit', 'edit', 'read', 'connect'] as const;

/** Makes one platform misbehave. A fault is counted only once a call has run into it. */
export class Weather {
  readonly #platform: Platform;
  readonly #dice: Dice;
  readonly #tally: Tally;
  readonly #next: () => Fault | 'drop';
  readonly #armed = new Map<string, { fault: Fault; from: number }>();

  constructor(platform: Platform, dice: Dice, tally: Tally) {
    this.#platform = platform;
    this.#dice = dice;
    this.#tally = tally;
    this.#next = dice.deck([429, 429, 500, 503, 'lost', 'lost', 'drop'] as const);
  }

  strike(): void {
    const platform = this.#platform;
    const fault = this.#next();
    this.#count();
    if (fault === 'drop') {
      if (platform.openSockets() > 0) this.#tally.add(`${platform.name}: dropped socket`);
      platform.dropSockets();
      return;
    }
    const method = platform.methods[this.#dice.pick(CALLS)];
    if (this.#armed.has(method)) return;
    this.#armed.set(method, { fault, from: platform.calls.length });
    platform.fail(method, fault, 1);
  }

  clear(): void {
    this.#count();
    for (const method of this.#armed.keys()) this.#platform.fail(method, 500, 0);
    this.#armed.clear();
  }

  #count(): void {
    for (const [method, { fault, from }] of this.#armed) {
      if (!this.#platform.calls.slice(from).some((call) => call.method === method)) continue;
      this.#armed.delete(method);
      this.#tally.add(`${this.#platform.name}: ${NAMES[fault]}`);
    }
  }
}
