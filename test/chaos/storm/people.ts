import { setTimeout as sleep } from 'node:timers/promises';
import type { Sent } from '../../support/slack/index.ts';
import { actionOn, hasFinished, isIntegrated, type Row, rowsIn } from '../world/boards.ts';
import type { Platform } from '../world/platforms.ts';
import type { Dice } from './dice.ts';
import type { Kind, Request, Requests } from './requests.ts';
import type { Tally } from './tally.ts';
import type { User } from './user.ts';

export type Verb = 'integrate' | 'undo' | 'discard' | 'cancel' | 'resolve';

export interface Thread {
  platform: Platform;
  id: string;
  requests: [Request, ...Request[]];
  /** Each button that somebody has tried to press in it. A typed `cancel` counts too. */
  pressed: Verb[];
}

interface Deps {
  platforms: readonly Platform[];
  requests: Requests;
  user: User;
  dice: Dice;
  tally: Tally;
}

const RECENT = 20;
/** The stand-ins give up on an event after a few tries. A platform comes back to it later. */
const RETRY_MS = 30_000;

/** What the people in the chats can do. They act on what the boards show, and never wait for the bot. */
export class People {
  readonly threads: Thread[] = [];
  readonly unacknowledged = new Set<Sent>();
  clicksUnderWay = 0;
  readonly #acknowledged: Sent[] = [];
  readonly #answered = new Map<string, number>();
  readonly #deps: Deps;
  readonly #platform: () => Platform;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.#platform = deps.dice.deck(deps.platforms);
  }

  get recent(): Thread[] {
    return this.threads.slice(-RECENT);
  }

  async request(what: Kind | Request): Promise<Thread> {
    const request = typeof what === 'string' ? this.#deps.requests.compose(what) : what;
    this.#deps.tally.add(`request: ${request.kind}`);
    const thread: Thread = { ...(await this.command(request.text)), requests: [request], pressed: [] };
    this.threads.push(thread);
    return thread;
  }

  async followUp(thread: Thread, kind: 'follow-up' | 'message'): Promise<Request> {
    const { requests, dice, tally } = this.#deps;
    const [{ checkout, effects }] = thread.requests;
    const request = requests.compose(kind, checkout, [dice.pick([...effects.keys()])]);
    thread.requests.push(request);
    tally.add(`request: ${kind}`);
    await this.#send(thread.platform, request.text, { thread: thread.id });
    return request;
  }

  /** Mentions the bot at the top of a channel. */
  async command(text: string): Promise<Pick<Thread, 'platform' | 'id'>> {
    const platform = this.#platform();
    return { platform, id: (await this.#send(platform, text, { channel: `C${this.#deps.dice.below(8)}` })).thread };
  }

  async cancel(thread: Thread): Promise<void> {
    thread.pressed.push('cancel');
    this.#deps.tally.add('typed: cancel');
    await this.#send(thread.platform, 'cancel', { thread: thread.id });
  }

  /** The rows that have this button now, and whose press has an outcome that the audit can judge. */
  pressable(thread: Thread, verb: Verb): Row[] {
    const [{ kind }] = thread.requests;
    // To discard a delivery that was cut short is to give up its pull request, and the thread may then open another.
    if (kind === 'new workspace' || (verb === 'discard' && routeOf(thread))) return [];
    // Only a finished task is known to have written all of its files. A broken one would fail every later check.
    const isWhole = (row: Row): boolean =>
      row.coordinator === undefined &&
      hasFinished(row) &&
      (!['mendable', 'hopeless'].includes(kind) || row.text.includes('verify passed'));
    return rowsIn(thread).filter((row) => actionFor(thread, row, verb) && (verb !== 'integrate' || isWhole(row)));
  }

  /** Like a real click it is sent once, and may be lost. It resolves with whether it was acknowledged. */
  press(thread: Thread, row: Row, verb: Verb): Promise<boolean> {
    this.#editBefore(thread, row, verb);
    thread.pressed.push(verb);
    return this.#click(thread.platform, row.board, actionFor(thread, row, verb) ?? '');
  }

  approve(threads: readonly Thread[] = this.recent): void {
    for (const { platform, id, requests } of threads) {
      if (requests[0].kind !== 'approval') continue;
      for (const message of platform.replies(id)) {
        const isFresh = Date.now() - (this.#answered.get(message.ts) ?? 0) < 3000;
        if (isFresh || !message.buttons.includes('Allow')) continue;
        this.#answered.set(message.ts, Date.now());
        void this.#click(platform, message, message.actions[message.buttons.indexOf('Allow')] ?? '');
      }
    }
  }

  /** Only some are sent again. If all were, the second copy would hide a request that was acknowledged and lost. */
  redeliver(): void {
    if (this.#acknowledged.length === 0) return;
    const again = this.#deps.dice.pick(this.#acknowledged.slice(-RECENT)).redeliver();
    again.then(
      () => this.#deps.tally.add('redelivered after its acknowledgement'),
      () => {},
    );
  }

  /** A save in the instant of a write may be lost. So a task's own files are edited only while no press is outstanding. */
  #editBefore({ requests, pressed }: Thread, row: Row, verb: Verb): void {
    const { user } = this.#deps;
    const request = requests.find(({ token }) => token === row.token);
    const effects = request?.effects.get(row.harness);
    const writes = pressed.filter((one) => one === 'integrate' || one === 'undo').length;
    const isFirst = verb === 'integrate' && writes === 0;
    if (!request || !effects) return;
    if (isFirst && request.kind === 'conflict') user.contest(request.checkout, effects);
    else if (isFirst || (verb === 'undo' && writes === 1 && isIntegrated(row)))
      user.editBeside(request.checkout, effects);
  }

  async #click(platform: Platform, message: { ts: string }, action: string): Promise<boolean> {
    this.clicksUnderWay++;
    const isTaken = await platform.press(message, action).then(
      () => true,
      () => false,
    );
    this.clicksUnderWay--;
    this.#deps.tally.add(`button: ${isTaken ? action.split(' ')[0] : 'refused by a bot that was stopping'}`);
    return isTaken;
  }

  async #send(platform: Platform, text: string, where: { channel?: string; thread?: string }): Promise<Sent> {
    const sent = await platform.mention(text, { ...where, undelivered: true });
    this.#deps.tally.add(`messages on ${platform.name}`);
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

/** Where a thread's changes go, unless that is the checkout. */
export function routeOf({ requests: [{ kind }] }: Thread): 'pr' | 'branch' | undefined {
  return kind === 'pr' || kind === 'branch' ? kind : undefined;
}

function actionFor(thread: Thread, row: Row, verb: Verb): string | undefined {
  return actionOn(row, verb, verb === 'integrate' ? routeOf(thread) : undefined);
}
