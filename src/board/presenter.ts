import type { Progress } from '../model/progress.ts';
import { isLive, isQuarantined, openAsk } from '../model/task.ts';
import { isOpen, type Turn } from '../model/turn.ts';
import type { View } from '../model/view.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { messageOf } from '../util/strings.ts';
import { after } from '../util/timers.ts';
import type { Outbox } from './outbox/outbox.ts';
import { boardOf } from './view/board.ts';
import { askNotices, closingNotice, failureNotices } from './view/notices.ts';

/** A silent task's clock moves on less often as it ages. */
const TICK_MS = { least: 5000, most: 60_000, shareOfAge: 0.1 };

/** With no more boards than this, an answer is worth an edit of its own, just ahead of the result. */
const FEW_BOARDS = 5;

/** Where a platform's boards go. */
export type BoardSink = Pick<Outbox, 'show' | 'once' | 'release' | 'hearsReplies'>;

export interface PresenterParts {
  config: Config;
  ledger: Ledger;
  progress: Progress;
  log: Log;
}

/** Keeps each live turn's board true, and lets the turn be filed once its last state has been shown. */
export class Presenter {
  readonly #parts: PresenterParts;
  readonly #screens = new Map<string, BoardSink>();
  readonly #boards = new Map<string, { milestones: string; tick?: NodeJS.Timeout }>();
  readonly #due = new Set<string>();
  readonly #concluding = new Set<Promise<void>>();

  constructor(parts: PresenterParts) {
    this.#parts = parts;
    parts.ledger.subscribe(({ id }) => this.#soon(id));
    parts.progress.on('change', (tasks) => {
      for (const turn of parts.ledger.live()) if (turn.tasks.some(({ id }) => tasks.has(id))) this.#soon(turn.id);
    });
  }

  /** Until a platform has a screen its turns stay live, so whatever was missed is shown now. */
  connect(platform: string, screen: BoardSink): void {
    this.#screens.set(platform, screen);
    const turns = this.#parts.ledger.live().filter(({ thread }) => thread.platform === platform);
    for (const { id } of turns.sort((a, b) => a.startedAt - b.startedAt)) this.#soon(id);
  }

  view(turn: Turn): View {
    const { progress, config } = this.#parts;
    const needsMention = this.#screens.get(turn.thread.platform)?.hearsReplies(turn.thread) === false;
    // The board cuts a request short, and half a secret would no longer be recognised.
    const tasks = turn.tasks.map((task) => ({
      ...task,
      brief: { ...task.brief, objective: config.mask(task.brief.objective) },
    }));
    return boardOf(
      { ...turn, tasks },
      { now: Date.now(), needsMention, progress, queueTimeout: config.limits.queueTimeout },
    );
  }

  /** Resolves when every turn that has ended has been shown. */
  async flush(): Promise<void> {
    this.#presentDue();
    await Promise.all(this.#concluding);
  }

  stop(): void {
    this.#screens.clear();
    for (const { tick } of this.#boards.values()) clearTimeout(tick);
  }

  /** One step often changes a record several times, and only the last of them is worth showing. */
  #soon(id: string): void {
    if (this.#due.size === 0) setImmediate(() => this.#presentDue());
    this.#due.add(id);
  }

  #presentDue(): void {
    for (const id of this.#due) {
      this.#due.delete(id);
      const turn = this.#parts.ledger.liveTurn(id);
      const screen = turn && this.#screens.get(turn.thread.platform);
      try {
        if (screen) this.#present(turn, screen);
      } catch (error) {
        this.#parts.log.error({ turn: id, error: messageOf(error) }, 'could not draw a board');
      }
    }
  }

  #present(turn: Turn, screen: BoardSink): void {
    const { id, thread } = turn;
    const [last, milestones] = [this.#boards.get(id), milestonesOf(turn, this.#boards.size <= FEW_BOARDS)];
    const wait = Math.min(Math.max((Date.now() - turn.startedAt) * TICK_MS.shareOfAge, TICK_MS.least), TICK_MS.most);
    clearTimeout(last?.tick);
    this.#boards.set(id, { milestones, tick: isOpen(turn) ? after(wait, () => this.#soon(id)) : undefined });

    const urgent = milestones !== last?.milestones;
    const shown = screen.show(thread, `board:${id}`, this.view(turn), { urgent });
    const asked = (urgent || !isOpen(turn) ? askNotices(turn, this.#parts.config.limits.approvalTimeout) : []).map(
      ({ key, view, closed }) => screen.show(thread, key, view, { urgent, last: closed }),
    );
    const told = failureNotices(turn).map(({ key, view }) => screen.once(thread, key, view));
    if (isOpen(turn)) return;
    const concluding = this.#conclude(turn, screen, [shown, ...asked, ...told])
      .catch((error) => this.#parts.log.error({ turn: id, error: messageOf(error) }, 'could not file a turn'))
      .finally(() => this.#concluding.delete(concluding));
    this.#concluding.add(concluding);
  }

  async #conclude(turn: Turn, screen: BoardSink, deliveries: Promise<boolean>[]): Promise<void> {
    const { ledger, config } = this.#parts;
    // Whoever the closing reply calls must find the board up to date.
    if (!(await Promise.all(deliveries)).every(Boolean)) return;
    const closing = closingNotice(turn, config.notifyAfter);
    if (closing && !(await screen.once(turn.thread, closing.key, closing.view))) return;
    if (!(await ledger.markShown(turn.id, turn.revision))) return;
    this.#boards.delete(turn.id);
    screen.release(`board:${turn.id}`);
    for (const { key } of [...askNotices(turn, 0), ...failureNotices(turn), ...(closing ? [closing] : [])])
      screen.release(key);
  }
}

/** Changes whenever something has happened that a person is waiting to see. The rest is progress. */
function milestonesOf({ tasks }: Turn, hasRoom: boolean): string {
  return JSON.stringify(
    tasks.map((task) => [
      isLive(task),
      hasRoom && task.answer !== undefined,
      openAsk(task)?.at,
      task.asks?.length,
      isQuarantined(task),
      task.artifact?.state,
      task.artifact?.decisions.length,
    ]),
  );
}
