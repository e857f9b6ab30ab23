import type { Presenter } from '../../board/presenter.ts';
import { pendingAsksOf } from '../../board/view/asks.ts';
import { OPERATOR } from '../../model/operator.ts';
import { Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import type { Turn } from '../../model/turn.ts';
import type { View } from '../../model/view.ts';
import type { Card } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Found } from '../../store/reader.ts';
import { masked } from '../../util/mask.ts';
import { oneLine } from '../../util/strings.ts';
import type { ConnectedChats } from '../chats.ts';

const TITLE_CHARS = 200;

/** Draws tasks for the dashboard. Texts are masked before they are clipped, since the mask would miss half a secret. */
export class Cards {
  readonly #ledger: Ledger;
  readonly #presenter: Pick<Presenter, 'view'>;
  readonly #settings: Settings;
  readonly #chats: ConnectedChats;

  constructor(ledger: Ledger, presenter: Pick<Presenter, 'view'>, settings: Settings, chats: ConnectedChats) {
    this.#ledger = ledger;
    this.#presenter = presenter;
    this.#settings = settings;
    this.#chats = chats;
  }

  /** The rows come from the board, so that a task has the same buttons wherever it is shown. */
  of(turn: Turn, wanted: (task: Task) => boolean): Card[] {
    if (!turn.tasks.some(wanted)) return [];
    const rows = this.named(turn.thread, this.board(turn)).parts.filter((part) => part.kind === 'row');
    return rows.flatMap((row) => {
      const task = turn.tasks.find(({ id }) => id === row.id);
      if (!task || !wanted(task)) return [];
      const { thread } = turn;
      const { harness, workspace } = task;
      const asks = this.named(thread, this.asks(task));
      return { thread, objective: this.title(task), harness, workspace: workspace.name, row, asks };
    });
  }

  async find(id: string): Promise<Found & { card: Card }> {
    const found = await this.#ledger.findTask(id);
    const [card] = found ? this.of(found.turn, (task) => task.id === id) : [];
    if (!found || !card) throw new Refusal('no_target', say`There is no task ${code(id)}.`);
    return { ...found, card: withoutBodies(card) };
  }

  board(turn: Turn): View {
    return this.#presenter.view(masked(turn, this.#settings().mask), true);
  }

  asks(task: Task): View[] {
    return pendingAsksOf(task, this.#settings().limits.approvalTimeout).map(({ view }) => view);
  }

  /** The recent turns of a turn's thread, and the turn itself however old it is. */
  async turnsAround(own: Turn): Promise<Turn[]> {
    const { turns } = await this.#ledger.thread(own.thread);
    return turns.some(({ id }) => id === own.id) ? turns : [own, ...turns];
  }

  /** Puts people's names for their ids in every mention, since the dashboard cannot look them up as a chat does. */
  named<T>({ platform }: Thread, value: T): T {
    return JSON.parse(JSON.stringify(value), (key, inner: unknown) =>
      key === 'person' && typeof inner === 'string' && inner !== OPERATOR.person
        ? (this.#chats.nameOf(platform, { person: inner }) ?? inner)
        : inner,
    );
  }

  channelName({ platform, channel }: Thread): string | undefined {
    return this.#chats.nameOf(platform, { channel });
  }

  title(task: Task | undefined): string {
    return task ? oneLine(this.#settings().mask(task.brief.objective || task.brief.mode), TITLE_CHARS) : '';
  }
}

/** Drops the answer and the verify output, for lists and headings. */
export function withoutBodies(card: Card): Card {
  return { ...card, row: { ...card.row, bodies: [] } };
}
