import type { Manager } from '../delegation/manager.ts';
import type { Progress } from '../model/progress.ts';
import { isLive, isQuarantined, openAsk, type Task } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import { endOf, isOpen, type Turn } from '../model/turn.ts';
import type { View } from '../model/view.ts';
import type { Log } from '../ports/log.ts';
import { isLocal } from '../settings/access.ts';
import { byName, type Settings, workspaceOf } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { messageOf } from '../util/strings.ts';
import { after } from '../util/timers.ts';
import { ClosedThreads } from './closed-threads.ts';
import type { Outbox } from './outbox/outbox.ts';
import { uploadFiles } from './uploads.ts';
import { boardOf } from './view/board.ts';
import { checkNotices } from './view/delivery.ts';
import { askNotices, closingNotice, failureNotices } from './view/notices.ts';

/** How often a board is redrawn just to move its clock: less often as the turn gets older. */
const TICK_MS = { least: 5000, most: 60_000, shareOfAge: 0.1 };

/** Up to this many live boards, a harness's answer gets an urgent edit of its own, before its task has settled. */
const FEW_BOARDS = 5;

const UNSHOWN_KEPT_MS = 90 * 86_400_000;

/** Where a platform's boards go. */
export type BoardSink = Pick<Outbox, 'show' | 'once' | 'attach' | 'release' | 'hearsReplies'>;

interface PresenterDeps {
  settings: Settings;
  ledger: Ledger;
  progress: Progress;
  cancel: Manager['cancel'];
  log: Log;
}

/** Keeps each live turn's board up to date, and tells the ledger when a turn's final state has been shown. */
export class Presenter {
  readonly #deps: PresenterDeps;
  readonly #sinks = new Map<string, BoardSink>();
  readonly #boards = new Map<string, { milestones: string; tick?: NodeJS.Timeout }>();
  readonly #unshown = new Map<string, Thread>();
  readonly #due = new Set<string>();
  readonly #concluding = new Set<Promise<void>>();
  readonly #uploads = new Map<string, Promise<boolean>>();
  readonly #closed: ClosedThreads;

  constructor(deps: PresenterDeps) {
    this.#deps = deps;
    this.#closed = new ClosedThreads({ cancel: deps.cancel, redraw: ({ thread }) => this.redraw(thread) });
    deps.ledger.subscribe(({ id }) => this.#schedule(id));
    deps.progress.on('change', (tasks) => {
      for (const turn of deps.ledger.live()) if (turn.tasks.some(({ id }) => tasks.has(id))) this.#schedule(turn.id);
    });
  }

  /** A platform's turns stay live until it is connected, so this shows whatever it has missed. */
  connect(platform: string, sink: BoardSink): void {
    this.#sinks.set(platform, sink);
    const turns = this.#deps.ledger.live().filter(({ thread }) => thread.platform === platform);
    for (const { id } of turns.sort((a, b) => a.startedAt - b.startedAt)) this.#schedule(id);
  }

  /** Tries again the boards that a channel refused while it was closed. Call it at any sign of life from there. */
  redraw({ platform, channel }: Thread): void {
    for (const [id, thread] of this.#unshown) {
      if (thread.platform !== platform || thread.channel !== channel) continue;
      this.#unshown.delete(id);
      // Forget what was last sent, so that the board is sent again at once although nothing on it has changed.
      clearTimeout(this.#boards.get(id)?.tick);
      this.#boards.delete(id);
      this.#schedule(id);
    }
  }

  /** A board is `detailed` where it is read at a desk. */
  view(turn: Turn, detailed: boolean = isLocal(turn.thread.platform)): View {
    const { progress, settings, ledger } = this.#deps;
    const { queueTimeout } = settings().limits;
    const needsMention = this.#sinks.get(turn.thread.platform)?.hearsReplies(turn.thread) === false;
    const prints = (harness: string): boolean => byName(settings().harnesses, harness)?.type === 'command';
    const routesOf = ({ workspace }: Task) => workspaceOf(settings(), workspace)?.deliver;
    const now = ledger.clock.now();
    return boardOf(this.#masked(turn), { now, needsMention, progress, queueTimeout, detailed, prints, routesOf });
  }

  /** Resolves when every turn that has ended has been shown. */
  async flush(): Promise<void> {
    this.#presentDue();
    await Promise.all(this.#concluding);
  }

  stop(): void {
    this.#sinks.clear();
    for (const { tick } of this.#boards.values()) clearTimeout(tick);
  }

  /** Masks the texts that a view clips, since the mask would not recognise half a secret afterwards. */
  #masked(turn: Turn): Turn {
    const { mask } = this.#deps.settings();
    const tasks = turn.tasks.map((task) => ({
      ...task,
      brief: { ...task.brief, objective: mask(task.brief.objective) },
      answer: task.answer && mask(task.answer),
      steers: task.steers?.map((steer) => ({
        ...steer,
        brief: { ...steer.brief, objective: mask(steer.brief.objective) },
      })),
    }));
    return { ...turn, tasks };
  }

  /** One step often changes a turn several times, so drawing waits for the next tick of the event loop. */
  #schedule(id: string): void {
    if (this.#due.size === 0) setImmediate(() => this.#presentDue());
    this.#due.add(id);
  }

  #presentDue(): void {
    for (const id of this.#due) {
      this.#due.delete(id);
      const turn = this.#deps.ledger.liveTurn(id);
      const sink = turn && this.#sinks.get(turn.thread.platform);
      try {
        if (sink) this.#present(this.#masked(turn), sink);
      } catch (error) {
        this.#deps.log.error({ turn: id, error: messageOf(error) }, 'could not draw a board');
      }
    }
  }

  #present(turn: Turn, sink: BoardSink): void {
    const { id, thread } = turn;
    const [last, milestones] = [this.#boards.get(id), milestonesOf(turn, this.#boards.size <= FEW_BOARDS)];
    const age = this.#deps.ledger.clock.now() - turn.startedAt;
    const wait = Math.min(Math.max(age * TICK_MS.shareOfAge, TICK_MS.least), TICK_MS.most);
    clearTimeout(last?.tick);
    this.#boards.set(id, { milestones, tick: isOpen(turn) ? after(wait, () => this.#schedule(id)) : undefined });

    const urgent = milestones !== last?.milestones;
    const shown = sink.show(thread, `board:${id}`, this.view(turn), { urgent });
    const asked = (urgent || !isOpen(turn) ? askNotices(turn, this.#deps.settings().limits.approvalTimeout) : []).map(
      ({ key, view, closed }) => sink.show(thread, key, view, { urgent, last: closed }),
    );
    const failures = [...failureNotices(turn), ...checkNotices(turn)].map(({ key, view }) =>
      sink.once(thread, key, view),
    );
    const uploads = turn.tasks.filter((task) => !isLive(task)).map((task) => this.#upload(turn, task, sink, shown));
    const delivered = this.#confirm(turn, [shown, ...asked, ...failures, ...uploads]);
    if (isOpen(turn)) return void this.#watchForClosure(turn, shown, urgent);
    const concluding = this.#conclude(turn, sink, delivered)
      .catch((error) => this.#deps.log.error({ turn: id, error: messageOf(error) }, 'could not file a turn'))
      .finally(() => this.#concluding.delete(concluding));
    this.#concluding.add(concluding);
  }

  /** A task's files follow the board that has its answer. */
  #upload(turn: Turn, task: Task, sink: BoardSink, shown: Promise<boolean>): Promise<boolean> {
    const { settings, log } = this.#deps;
    const upload = async (): Promise<boolean> => {
      const isDone = await ((await shown) &&
        uploadFiles(sink, settings().dataDir, turn, task).catch((error) => {
          log.error({ task: task.id, error: messageOf(error) }, 'could not read the files to upload');
          return true;
        }));
      if (!isDone) this.#uploads.delete(task.id);
      return isDone;
    };
    const uploading = this.#uploads.get(task.id) ?? upload();
    this.#uploads.set(task.id, uploading);
    return uploading;
  }

  /** Only an urgent view is sent again after a refusal, so only that can prove that the thread is open. */
  async #watchForClosure(turn: Turn, shown: Promise<boolean>, urgent: boolean): Promise<void> {
    const isShown = await shown;
    if (!this.#deps.ledger.liveTurn(turn.id) || this.#sinks.size === 0) return;
    if (isShown && urgent) this.#closed.shown(turn);
    if (!isShown) await this.#closed.refused(turn);
  }

  /** A turn whose thread is closed stays live, to be shown later. After a long time it is filed all the same. */
  async #confirm(turn: Turn, deliveries: Promise<boolean>[]): Promise<boolean> {
    if ((await Promise.all(deliveries)).every(Boolean)) return true;
    this.#unshown.set(turn.id, turn.thread);
    const [endedAt, isStopped] = [endOf(turn), this.#sinks.size === 0];
    return !isStopped && endedAt !== undefined && this.#deps.ledger.clock.now() - endedAt > UNSHOWN_KEPT_MS;
  }

  async #conclude(turn: Turn, sink: BoardSink, delivered: Promise<boolean>): Promise<void> {
    const { ledger, settings } = this.#deps;
    // The closing notice mentions people, so the board must be up to date before it is posted.
    if (!(await delivered)) return;
    const closing = closingNotice(turn, settings().notifyAfter);
    if (closing && !(await this.#confirm(turn, [sink.once(turn.thread, closing.key, closing.view)]))) return;
    if (!(await ledger.markShown(turn.id, turn.revision))) return;
    this.#boards.delete(turn.id);
    this.#unshown.delete(turn.id);
    this.#closed.forget(turn);
    for (const { id } of turn.tasks) this.#uploads.delete(id);
    sink.release(`board:${turn.id}`);
    for (const { key } of [
      ...askNotices(turn, 0),
      ...failureNotices(turn),
      ...checkNotices(turn),
      ...(closing ? [closing] : []),
    ])
      sink.release(key);
  }
}

/** A fingerprint of what people wait to see. An edit that changes it is urgent, and any other edit is progress. */
function milestonesOf({ tasks }: Turn, countsAnswers: boolean): string {
  return JSON.stringify(
    tasks.map((task) => [
      isLive(task),
      countsAnswers && task.answer !== undefined,
      openAsk(task)?.at,
      task.asks?.length,
      task.steers?.map(({ state }) => state === 'delivered'),
      task.byHand,
      task.implementedAs,
      isQuarantined(task),
      task.artifact?.state,
      task.artifact?.decisions.length,
      task.artifact?.delivery?.checks?.state,
    ]),
  );
}
