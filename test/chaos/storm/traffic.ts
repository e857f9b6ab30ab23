import { isLive, rowsIn } from '../world/boards.ts';
import type { Dice } from './dice.ts';
import type { People, Verb } from './people.ts';
import type { Kind } from './requests.ts';

const KINDS: Kind[] = [
  'plain',
  'plain',
  'fan-out',
  'approval',
  'long',
  'failing',
  'mendable',
  'conflict',
  'pr',
  'branch',
];
const MOVES = [
  ...(['request', 'request', 'follow-up', 'message', 'cancel', 'redeliver'] as const),
  ...(['integrate', 'integrate', 'undo', 'discard', 'resolve'] as const),
];
/** What a follow-up to one of these should come to depends on more than a board shows. */
const NO_FOLLOW_UP: Kind[] = ['mendable', 'hopeless', 'conflict', 'coordinator', 'new workspace'];

/** The people's moves that aim at nothing. */
export class Traffic {
  readonly #people: People;
  readonly #dice: Dice;
  readonly #kind: () => Kind;
  readonly #move: () => (typeof MOVES)[number];

  constructor(people: People, dice: Dice) {
    this.#people = people;
    this.#dice = dice;
    this.#kind = dice.deck(KINDS);
    this.#move = dice.deck(MOVES);
  }

  async step(): Promise<void> {
    const move = this.#move();
    this.#people.approve();
    if (move === 'request') await this.request();
    else if (move === 'follow-up' || move === 'message') await this.#followUp(move);
    else if (move === 'cancel') await this.#cancel();
    else if (move === 'redeliver') this.#people.redeliver();
    // Discarding every result would leave none to integrate.
    else if (move !== 'discard' || this.#dice.oneIn(2)) this.press(move);
  }

  async request(): Promise<void> {
    await this.#people.request(this.#kind());
  }

  /** Presses a button that some board has now. */
  press(verb: Verb): boolean {
    const people = this.#people;
    const choices = people.recent.flatMap((thread) => people.pressable(thread, verb).map((row) => ({ thread, row })));
    if (choices.length === 0) return false;
    const { thread, row } = this.#dice.pick(choices);
    void people.press(thread, row, verb);
    return true;
  }

  async #followUp(kind: 'follow-up' | 'message'): Promise<void> {
    const choices = this.#people.threads
      .slice(-6)
      .filter(({ requests }) => requests.length < 3 && !NO_FOLLOW_UP.includes(requests[0].kind));
    if (choices.length === 0) return;
    const thread = this.#dice.pick(choices);
    // A message can name no workspace, so the thread must have one by now.
    await this.#people.followUp(thread, rowsIn(thread).length > 0 ? kind : 'follow-up');
  }

  async #cancel(): Promise<void> {
    if (this.#dice.oneIn(2) && this.press('cancel')) return;
    const thread = this.#people.recent.findLast((one) => rowsIn(one).some(isLive));
    if (thread) await this.#people.cancel(thread);
  }
}
