import { NO_BOARD } from '../model/coordination.ts';
import { isLive } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import { after } from '../util/timers.ts';

/** A channel may be closed by mistake and opened again, so work that people have seen begin goes on for this long. */
const GRACE_MS = 60_000;

interface Deps {
  cancel(ids: readonly string[], by: string): Promise<unknown>;
  /** Sends the turn's board again. */
  redraw(turn: Turn): void;
}

/** Cancels the tasks whose board cannot be shown, since nobody could watch them, answer them or stop them. */
export class ClosedThreads {
  readonly #deps: Deps;
  readonly #turns = new Map<string, 'shown' | 'in grace'>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  shown({ id }: Turn): void {
    this.#turns.set(id, 'shown');
  }

  async refused(turn: Turn): Promise<void> {
    const before = this.#turns.get(turn.id);
    if (before === 'shown') {
      this.#turns.set(turn.id, 'in grace');
      after(GRACE_MS, () => this.#endGrace(turn)).unref();
    }
    const ids = turn.tasks.filter((task) => (before ? task.state === 'queued' : isLive(task))).map(({ id }) => id);
    if (ids.length > 0) await this.#deps.cancel(ids, NO_BOARD);
  }

  forget({ id }: Turn): void {
    this.#turns.delete(id);
  }

  #endGrace(turn: Turn): void {
    if (this.#turns.get(turn.id) !== 'in grace') return;
    this.forget(turn);
    this.#deps.redraw(turn);
  }
}
