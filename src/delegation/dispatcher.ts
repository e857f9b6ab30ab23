import { failureOf, type TaskFailure } from '../model/failure.ts';
import { scopeOf } from '../model/thread.ts';
import { type Turn, tasksOf } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import type { Runner } from '../run/handle.ts';
import type { HarnessRegistry } from '../run/harness-registry.ts';
import type { Settings } from '../settings/config.ts';
import { CommitFailed, type Ledger } from '../store/ledger.ts';
import type { Found } from '../store/reader.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { after } from '../util/timers.ts';
import { AwakeClock } from './awake-clock.ts';
import { ProgressTracker } from './progress-tracker.ts';
import { Recovery } from './recovery.ts';
import type { RunningTasks } from './running-tasks.ts';
import { planFor } from './scheduler.ts';
import { settleTask } from './settle.ts';
import { lostHarness, lostRights, reasonNotToStart } from './start-checks.ts';

const LONGEST_GAP_MS = 60_000;
const RETRY_MS = 1000;

interface Deps {
  settings: Settings;
  ledger: Ledger;
  runner: Runner;
  running: RunningTasks;
  harnesses: Pick<HarnessRegistry, 'get'>;
  /** Whether a turn's queued tasks are this process's to start. */
  serves(turn: Turn): boolean;
  log: Log;
}

/** Starts queued tasks and settles them when their runs end. It acts when a record changes or a deadline falls due. */
export class Dispatcher {
  readonly progress = new ProgressTracker();
  readonly #deps: Deps;
  readonly #recovery: Recovery;
  readonly #clock: AwakeClock;
  #isPassDue = false;
  #isStopped = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.#clock = new AwakeClock(deps.ledger.clock);
    this.#recovery = new Recovery(deps);
  }

  recover(): Promise<void> {
    return this.#recovery.afterRestart();
  }

  start(): void {
    this.#deps.ledger.subscribe(() => this.wake());
    this.wake();
  }

  /** Running tasks end as interrupted. Queued ones stay queued, for the next start. */
  async stop(): Promise<void> {
    // In a transaction, so that a pass which is under way has handed over all of its runs first.
    await this.#deps.ledger.transaction(async () => {
      this.#isStopped = true;
    });
    clearTimeout(this.#timer);
    this.#recovery.stop();
    await this.#deps.running.stopAll();
  }

  /** Looks at the queue again. */
  wake(): void {
    if (this.#isPassDue) return;
    this.#isPassDue = true;
    const { ledger, log } = this.#deps;
    const starting: string[] = [];
    ledger
      .transaction((tx) => this.#pass(tx, starting))
      .catch((error) => {
        if (!(error instanceof CommitFailed)) throw error;
        return ledger.transaction((tx) => this.#failUnstarted(tx, starting, failureOf(error, 'storage_failed')));
      })
      .catch((error) => {
        log.error({ error: messageOf(error) }, 'could not schedule');
        this.#wakeIn(RETRY_MS);
      });
  }

  #wakeIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#clock.expectTick(ms);
    if (Number.isFinite(ms)) this.#timer = after(ms, () => this.wake());
  }

  /** Ends the queued tasks that may not start, and starts those whose turn it is. It adds their ids to `starting`. */
  async #pass(tx: Transaction, starting: string[]): Promise<void> {
    this.#isPassDue = false;
    if (this.#isStopped) return;
    const { settings, harnesses, serves } = this.#deps;
    const config = settings();
    const { queueTimeout } = config.limits;
    const timeLeft = ({ task }: Found): number => queueTimeout - this.#clock.awakeSince(task.queuedAt);
    this.#clock.tick();
    // A task comes after the one that it builds on, so one sweep takes down a whole chain of follow-ups.
    for (const found of queuedIn(tx)) {
      // The time limit also holds for a task that this process cannot start, as when its platform has left the config.
      const late: TaskFailure = { code: 'queue_timeout', detail: duration(queueTimeout) };
      const reason = serves(found.turn) ? await reasonNotToStart(tx, config, found) : undefined;
      const failure = reason ?? (timeLeft(found) <= 0 ? late : undefined);
      if (failure) await this.#settle(tx, found.task.id, failure);
    }
    const { start, waits } = planFor(tx.live(), config, serves);
    for (const found of queuedIn(tx).filter(({ task }) => start.includes(task))) {
      const failure = (await lostRights(tx, config, found, harnesses)) ?? lostHarness(config, found);
      if (failure) await this.#settle(tx, found.task.id, failure);
      else starting.push(found.task.id);
    }
    for (const { id } of start) if (starting.includes(id)) await this.#start(tx, id);
    this.progress.setWaits(waits);

    // While anything is queued the timer keeps ticking, since the clock tells a sleep from a long wait by a late tick.
    const due = queuedIn(tx).map(timeLeft);
    this.#wakeIn(Math.min(...due.map((ms) => Math.min(ms, queueTimeout / 4, LONGEST_GAP_MS))));
  }

  async #start(tx: Transaction, id: string): Promise<void> {
    await tx.apply(id, transitions.start());
    const found = await tx.findTask(id);
    if (found) tx.afterCommit(() => this.#launch(found));
  }

  /** A task whose start could not be stored must not run, since a restart would run it again. */
  async #failUnstarted(tx: Transaction, ids: readonly string[], failure: TaskFailure): Promise<void> {
    for (const { id, phase } of tasksOf(tx.live())) {
      if (ids.includes(id) && phase === 'queued') await this.#settle(tx, id, failure);
    }
  }

  #settle(tx: Transaction, id: string, failure: TaskFailure | undefined): Promise<void> {
    const { settings, log } = this.#deps;
    return settleTask(tx, id, failure, { log, config: settings(), isRestart: this.#isStopped });
  }

  #launch(found: Found): void {
    const { ledger, runner, running, log } = this.#deps;
    const { id, harness } = found.task;
    log.info({ task: id, thread: scopeOf(found.turn.thread), harness }, 'task started');
    const handle = runner.start(found);
    handle.events.on('activity', (activity) => this.progress.setActivity(id, activity));
    const settled = handle.finished.then(async (failure) => {
      await ledger.transaction((tx) => this.#settle(tx, id, failure));
      this.progress.forget(id);
      if (failure?.code === 'exit_unconfirmed') void this.#recovery.watchQuarantine(id);
    });
    running.add(id, handle, settled);
  }
}

function queuedIn(tx: Transaction): Found[] {
  return tx.live().flatMap((turn) => turn.tasks.flatMap((task) => (task.phase === 'queued' ? { turn, task } : [])));
}
