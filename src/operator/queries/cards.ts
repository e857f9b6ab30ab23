import type { Presenter } from '../../board/presenter.ts';
import { pendingAsksOf } from '../../board/view/asks.ts';
import { Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code } from '../../model/text.ts';
import type { Turn } from '../../model/turn.ts';
import type { View } from '../../model/view.ts';
import type { Card } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Found } from '../../store/reader.ts';
import { masked } from '../../util/mask.ts';
import { oneLine } from '../../util/strings.ts';

const TITLE_CHARS = 200;

/** Draws tasks for the dashboard. Texts are masked before they are clipped, since the mask would miss half a secret. */
export class Cards {
  readonly #ledger: Ledger;
  readonly #presenter: Pick<Presenter, 'view'>;
  readonly #settings: Settings;

  constructor(ledger: Ledger, presenter: Pick<Presenter, 'view'>, settings: Settings) {
    this.#ledger = ledger;
    this.#presenter = presenter;
    this.#settings = settings;
  }

  /** The rows come from the board, so that a task has the same buttons wherever it is shown. */
  of(turn: Turn, wanted: (task: Task) => boolean): Card[] {
    if (!turn.tasks.some(wanted)) return [];
    const rows = this.board(turn).parts.filter((part) => part.kind === 'row');
    return rows.flatMap((row) => {
      const task = turn.tasks.find(({ id }) => id === row.id);
      if (!task || !wanted(task)) return [];
      return { thread: turn.thread, objective: this.title(task), harness: task.harness, row, asks: this.asks(task) };
    });
  }

  async find(id: string): Promise<Found & { card: Card }> {
    const found = await this.#ledger.findTask(id);
    const [card] = found ? this.of(found.turn, (task) => task.id === id) : [];
    if (!found || !card) throw new Refusal('no_target', [code(id), ' is not a task on record.']);
    return { ...found, card: withoutBodies(card) };
  }

  board(turn: Turn): View {
    return this.#presenter.view(masked(turn, this.#settings().mask), true);
  }

  asks(task: Task): View[] {
    return pendingAsksOf(task, this.#settings().limits.approvalTimeout).map(({ view }) => view);
  }

  title(task: Task | undefined): string {
    return task ? oneLine(this.#settings().mask(task.brief.objective || task.brief.mode), TITLE_CHARS) : '';
  }
}

/** Drops the answer and the verify output, for lists and headings. */
export function withoutBodies(card: Card): Card {
  return { ...card, row: { ...card.row, bodies: [] } };
}
