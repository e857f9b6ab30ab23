import { setTimeout as sleep } from 'node:timers/promises';
import type { Sent } from '../../support/slack/index.ts';
import { hasSucceeded, isLive, offers, rowsOn } from './boards.ts';
import { type Effect, STOCK, stock } from './checkout.ts';
import type { Dice } from './dice.ts';
import type { Platform } from './platforms.ts';
import type { Tally } from './tally.ts';

export interface Thread {
  platform: Platform;
  id: string;
  requests: Request[];
  /** Somebody has tried to cancel in it. */
  cancelled: boolean;
}

export interface Request {
  token: string;
  kind: Kind;
  /** By harness. */
  effects: Map<string, Effect[]>;
}

const KINDS = ['plain', 'plain', 'plain', 'plain', 'fan-out', 'approval', 'endless', 'failing'] as const;
type Kind = (typeof KINDS)[number] | 'follow-up';

const MOVES = ['request', 'request', 'follow-up', 'cancel', 'integrate', 'undo', 'discard', 'redeliver'] as const;
const RECENT = 30;
/** The stand-ins give up on an event after a few tries. A platform comes back to it later. */
const RETRY_MS = 30_000;

/** The people in the chats. They act on what the boards show, and never wait for the bot. */
export class Traffic {
  readonly threads: Thread[] = [];
  readonly unacknowledged = new Set<Sent>();
  readonly #acknowledged: Sent[] = [];
  readonly #answered = new Map<string, number>();
  readonly #dice: Dice;
  readonly #tally: Tally;
  readonly #platform: () => Platform;
  readonly #kind: () => Kind;
  readonly #move: () => (typeof MOVES)[number];
  #count = 0;

  constructor(platforms: readonly Platform[], dice: Dice, tally: Tally) {
    this.#dice = dice;
    this.#tally = tally;
    this.#platform = dice.deck(platforms);
    this.#kind = dice.deck(KINDS);
    this.#move = dice.deck(MOVES);
  }

  async step(): Promise<void> {
    const move = this.#move();
    this.approve();
    if (move === 'request') await this.request();
    else if (move === 'follow-up') await this.#followUp();
    else if (move === 'cancel') await this.#cancel();
    else if (move === 'redeliver') this.#redeliver();
    // Discarding every result would leave none to integrate.
    else if (move !== 'discard' || this.#dice.oneIn(2)) this.press(move);
  }

  async request(kind: Kind = this.#kind()): Promise<void> {
    const platform = this.#platform();
    const harnesses = kind === 'fan-out' ? ['ant', 'bee'] : [kind === 'approval' ? 'owl' : 'cat'];
    const { request, text } = this.#compose(kind, harnesses);
    const sent = await this.#send(platform, text, { channel: `C${this.#dice.below(8)}` });
    this.threads.push({ platform, id: sent.thread, requests: [request], cancelled: false });
  }

  /** Presses a button that some board has now. Like a real click it is sent once, and may be lost. */
  press(verb: 'integrate' | 'undo' | 'discard' | 'cancel'): boolean {
    const choices = this.threads.slice(-RECENT).flatMap((thread) =>
      thread.platform
        .replies(thread.id)
        .flatMap(rowsOn)
        // Only a finished task is known to have written all of its files.
        .filter((row) => offers(row, verb) && (verb !== 'integrate' || hasSucceeded(row)))
        .map((row) => ({ thread, row })),
    );
    if (choices.length === 0) return false;
    const { thread, row } = this.#dice.pick(choices);
    thread.cancelled ||= verb === 'cancel';
    this.#click(thread.platform, row.board, `${verb} ${row.id}`);
    return true;
  }

  approve(): void {
    for (const { platform, id, requests } of this.threads.slice(-RECENT)) {
      if (requests[0]?.kind !== 'approval') continue;
      for (const message of platform.replies(id)) {
        const isFresh = Date.now() - (this.#answered.get(message.ts) ?? 0) < 3000;
        if (isFresh || !message.buttons.includes('Allow')) continue;
        this.#answered.set(message.ts, Date.now());
        this.#click(platform, message, message.actions[message.buttons.indexOf('Allow')] ?? '');
      }
    }
  }

  #click(platform: Platform, message: { ts: string }, action: string): void {
    platform.press(message, action).then(
      () => this.#tally.add(`button: ${action.split(' ')[0]}`),
      () => this.#tally.add('button: refused by a bot that was stopping'),
    );
  }

  async #followUp(): Promise<void> {
    const choices = this.threads.slice(-6).filter(({ requests }) => requests.length < 3);
    if (choices.length === 0) return;
    const thread = this.#dice.pick(choices);
    const harness = this.#dice.pick([...(thread.requests[0]?.effects.keys() ?? [])]);
    const { request, text } = this.#compose('follow-up', [harness]);
    thread.requests.push(request);
    // The audit expects a row for each request, and a message that steers a run has none.
    await this.#send(thread.platform, `--queue ${text}`, { thread: thread.id });
  }

  async #cancel(): Promise<void> {
    if (this.#dice.oneIn(2) && this.press('cancel')) return;
    const thread = this.threads.slice(-RECENT).findLast(({ platform, id }) => {
      return platform.replies(id).flatMap(rowsOn).some(isLive);
    });
    if (!thread) return;
    thread.cancelled = true;
    this.#tally.add('typed: cancel');
    await this.#send(thread.platform, 'cancel', { thread: thread.id });
  }

  /** Only some are sent again. If all were, the second copy would hide a request that was acknowledged and lost. */
  #redeliver(): void {
    if (this.#acknowledged.length === 0) return;
    const again = this.#dice.pick(this.#acknowledged.slice(-RECENT)).redeliver();
    again.then(
      () => this.#tally.add('redelivered after its acknowledgement'),
      () => {},
    );
  }

  #compose(kind: Kind, harnesses: string[]): { request: Request; text: string } {
    const number = this.#count++;
    const token = `q${number}`;
    const effectsOf = (harness: string): Effect[] => {
      const added = ['a', 'b', 'c/d'].map((name) => ({ path: `out/${token}-${harness}/${name}.txt` }));
      const overwritten = harness === 'cat' && number % 5 < 2 ? Math.floor(number / 5) * 2 + (number % 5) : STOCK;
      return [...added, ...(overwritten < STOCK ? [stock(overwritten)] : [])].map((file) => ({
        ...file,
        after: `${token}\n`,
      }));
    };
    const effects = new Map(harnesses.map((harness) => [harness, effectsOf(harness)]));
    const writes = [...effects].flatMap(([name, files]) =>
      files.map(({ path }) => `for ${name} write ${path} ${token}`),
    );
    const middle: Partial<Record<Kind, string>> = {
      approval: 'approve make',
      endless: this.#dice.oneIn(6) ? 'stubborn ; wait end' : 'wait end',
      failing: 'fail on purpose',
    };
    const steps = [token, ...writes.slice(0, 2), middle[kind] ?? 'say working', ...writes.slice(2), 'say done'];
    this.#tally.add(`request: ${kind}`);
    return { request: { token, kind, effects }, text: `${harnesses.join(',')} ${steps.join(' ; ')}` };
  }

  async #send(platform: Platform, text: string, where: { channel?: string; thread?: string }): Promise<Sent> {
    const sent = await platform.mention(text, { ...where, undelivered: true });
    this.#tally.add(`messages on ${platform.name}`);
    this.unacknowledged.add(sent);
    void this.#deliver(sent);
    return sent;
  }

  async #deliver(sent: Sent): Promise<void> {
    const attempt = (): Promise<boolean> =>
      Promise.race([sent.redeliver().then(() => true), sleep(RETRY_MS, false, { ref: false })]).catch(() => false);
    while (!(await attempt()));
    this.unacknowledged.delete(sent);
    this.#acknowledged.push(sent);
  }
}
