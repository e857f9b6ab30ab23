import { isVoid, losingCandidates, neighboursOf, supersede, supersededByFollowUp } from '../artifacts/supersede.ts';
import { moved } from '../model/artifact.ts';
import { budgetLeft, isWorkerOf } from '../model/coordination.ts';
import { failureOf, TaskAbort, type TaskFailure } from '../model/failure.ts';
import { isLive, offers, settled, type Task } from '../model/task.ts';
import { scopeOf } from '../model/thread.ts';
import { isOpen, type Turn, tasksOf } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { dollars, duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { after, pause } from '../util/timers.ts';
import { AwakeClock } from './awake-clock.ts';
import type { ProgressTracker } from './progress-tracker.ts';
import { capsOf, type Plan, schedule } from './scheduler.ts';

const LOOK_MS = 60_000;
const RECHECK_MS = { first: 1000, longest: 30_000 };

export interface Runner {
  /** Resolves with the reason if the task did not succeed. `exit_unconfirmed` puts it in quarantine. */
  run(task: Task, signal: AbortSignal): Promise<TaskFailure | undefined>;
  /** Stops what is left of a task and saves its work. Resolves with whether its processes are confirmed gone. */
  salvage(task: Task): Promise<boolean>;
}

export interface DispatcherParts {
  config: Config;
  ledger: Ledger;
  monitor: ProgressTracker;
  runner: Runner;
  log: Log;
  /** The platforms that this process speaks to. Nothing starts where nobody could see it or cancel it. */
  platforms: ReadonlySet<string>;
  /** A process that is here for one request leaves what was queued before this time to the bot. */
  since?: number;
}

/** Moves tasks from queued to running to settled. It acts when a record changes or a deadline falls due. */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #runs = new Map<string, { controller: AbortController; done: Promise<void> }>();
  readonly #stopping = new AbortController();
  readonly #sleeps = new AwakeClock();
  #passPending = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  /** Settles what the last process left running. */
  async recover(): Promise<void> {
    const tasks = tasksOf(this.#parts.ledger.live());
    for (const task of tasks) if (task.quarantined) void this.#watchQuarantine(task);
    const salvage = async (task: Task): Promise<void> => {
      const gone = await this.#salvage(task);
      const { answer, problem } = (await this.#parts.ledger.findTask(task.id))?.task ?? task;
      const interruption: TaskFailure = { code: task.cancelledBy ? 'cancelled' : 'bot_stopped' };
      // With an answer on record, the harness had finished, and its outcome stands.
      const outcome = answer === undefined ? interruption : problem;
      await this.#finish(task, gone ? outcome : { code: 'exit_unconfirmed' });
    };
    await Promise.all(tasks.filter((task) => task.state === 'running').map(salvage));
  }

  start(): void {
    this.#parts.ledger.on('change', () => this.#wake());
    this.#wake();
  }

  /** Running tasks end as interrupted. Queued ones stay queued, for the next start. */
  async stop(): Promise<void> {
    await this.#parts.ledger.exclusive(async () => this.#stopping.abort());
    clearTimeout(this.#timer);
    for (const { controller } of this.#runs.values()) controller.abort(new TaskAbort('bot_stopped'));
    await Promise.all([...this.#runs.values()].map(({ done }) => done));
  }

  /** Whether any task that is this process's to run is live. */
  isBusy(): boolean {
    return this.#parts.ledger.live().some((turn) => this.#serves(turn) && isOpen(turn));
  }

  /** What would start if the live turns were these. */
  plan(turns: readonly Turn[]): Plan {
    const visible = turns.map((turn) =>
      this.#serves(turn) ? turn : { ...turn, tasks: turn.tasks.filter((task) => task.state !== 'queued') },
    );
    return schedule(visible, capsOf(this.#parts.config));
  }

  /** Resolves with the tasks that were still live. Starting takes the same lock, so none of them can start later. */
  cancel(ids: readonly string[], by: string): Promise<Task[]> {
    const { ledger } = this.#parts;
    return ledger.exclusive(async () => {
      const named = tasksOf(ledger.live()).filter((task) => ids.includes(task.id) && isLive(task));
      const wanted = (task: Task): boolean =>
        isLive(task) && named.some((one) => one.id === task.id || isWorkerOf(one, task));
      const cancelled = (task: Task): Task => {
        const marked = { ...task, cancelledBy: task.cancelledBy ?? by };
        return task.state === 'queued' ? settled(marked, { code: 'cancelled' }, ledger.stamp()) : marked;
      };
      const tasks = tasksOf(ledger.live()).filter(wanted);
      for (const { id } of tasks) this.#runs.get(id)?.controller.abort(new TaskAbort('cancelled'));
      for (const turn of ledger.live().filter((live) => live.tasks.some(wanted))) {
        await ledger.report({ ...turn, tasks: turn.tasks.map((task) => (wanted(task) ? cancelled(task) : task)) });
      }
      return tasks;
    });
  }

  #threadOf(id: string): string | undefined {
    const turn = this.#parts.ledger.live().find(({ tasks }) => tasks.some((task) => task.id === id));
    return turn && scopeOf(turn.thread);
  }

  #serves(turn: Turn): boolean {
    const { platforms, since = 0 } = this.#parts;
    return platforms.has(turn.thread.platform) && turn.tasks.some(({ queuedAt }) => queuedAt >= since);
  }

  #wake(): void {
    if (this.#passPending) return;
    this.#passPending = true;
    this.#parts.ledger
      .exclusive(async () => {
        this.#passPending = false;
        if (!this.#stopping.signal.aborted) await this.#pass();
      })
      .catch((error) => {
        this.#parts.log.error({ error: messageOf(error) }, 'could not schedule');
        this.#wakeIn(RECHECK_MS.first);
      });
  }

  #wakeIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#sleeps.expect(ms);
    if (Number.isFinite(ms)) this.#timer = after(ms, () => this.#wake());
  }

  async #pass(): Promise<void> {
    const { ledger, monitor, config } = this.#parts;
    const queued = (): Task[] =>
      tasksOf(ledger.live().filter((turn) => this.#serves(turn))).filter((task) => task.state === 'queued');
    this.#sleeps.look();
    // A task comes after the one that it builds on, so one sweep takes down a whole chain of follow-ups.
    for (const task of queued()) {
      const problem = await this.#reasonNotToStart(task);
      if (problem) await this.#settle(task.id, problem);
    }
    const { start, waits } = this.plan(ledger.live());
    for (const task of start) await this.#begin(task);
    monitor.setWaits(waits);
    const { queueTimeout } = config.limits;
    // While anything is queued it looks in now and then, or it could not tell a long wait from a sleep.
    const due = queued().map(({ queuedAt }) => queueTimeout - this.#sleeps.awakeSince(queuedAt));
    this.#wakeIn(Math.min(...due.map((ms) => Math.min(ms, queueTimeout / 4, LOOK_MS))));
  }

  async #reasonNotToStart(task: Task): Promise<TaskFailure | undefined> {
    const { ledger, config } = this.#parts;
    const { queueTimeout, dailyBudgetUsd } = config.limits;
    const ahead = task.base?.mustSucceed ? (await ledger.findTask(task.base.task))?.task : undefined;
    if (ahead && !isLive(ahead) && ahead.state !== 'succeeded') return { code: 'ahead_failed', detail: ahead.id };
    const above = task.parent ? await ledger.findTask(task.parent) : undefined;
    if (above && !isLive(above.task)) return { code: 'coordinator_ended' };
    if (above && (budgetLeft(above.task, above.turn.tasks) ?? 1) <= 0) {
      return { code: 'budget_spent', detail: dollars(above.task.brief.budgetUsd ?? 0) };
    }
    if (this.#sleeps.awakeSince(task.queuedAt) >= queueTimeout)
      return { code: 'queue_timeout', detail: duration(queueTimeout) };
    if (dailyBudgetUsd !== undefined && (await ledger.spendToday()).usd >= dailyBudgetUsd) {
      return { code: 'daily_budget', detail: dollars(dailyBudgetUsd) };
    }
    return undefined;
  }

  async #begin({ id }: Task): Promise<void> {
    const { ledger, runner, log } = this.#parts;
    let task: Task;
    try {
      // Unless this is on disk, a restart would find the task queued and run it a second time.
      task = await ledger.amend(id, 'commit', (queued) => ({ ...queued, state: 'running', startedAt: ledger.stamp() }));
    } catch (error) {
      return this.#settle(id, failureOf(error, 'storage_failed'));
    }
    log.info({ task: id, thread: this.#threadOf(id), harness: task.harness }, 'task started');
    const controller = new AbortController();
    const done = runner
      .run(task, controller.signal)
      .catch((error) => failureOf(error, 'internal'))
      .then((problem) => this.#finish(task, problem))
      .finally(() => this.#runs.delete(id));
    this.#runs.set(id, { controller, done });
  }

  async #finish(task: Task, problem: TaskFailure | undefined): Promise<void> {
    await this.#parts.ledger.exclusive(() => this.#settle(task.id, problem));
    this.#parts.monitor.forget(task.id);
    if (problem?.code === 'exit_unconfirmed') void this.#watchQuarantine(task);
  }

  async #settle(id: string, problem: TaskFailure | undefined): Promise<void> {
    const { ledger, log } = this.#parts;
    const quarantined = problem?.code === 'exit_unconfirmed' || undefined;
    const task = await ledger.amend(id, 'report', (live) => ({
      ...settled(live, problem, ledger.stamp()),
      quarantined,
    }));
    log.info({ task: id, thread: this.#threadOf(id), state: task.state, problem: problem?.code }, 'task settled');
    await this.#rank(task);
  }

  /** Finds a new artifact its place among those of its thread. */
  async #rank(task: Task): Promise<void> {
    const { ledger, log } = this.#parts;
    const { id } = task;
    if (!task.artifact) return;
    try {
      const tasks = await neighboursOf(ledger, id);
      // A candidate that finishes after another was integrated has lost too. A retry asked for later has not.
      const winners = tasks.filter((t) => offers(t, 'integrated') && (t.artifact?.since ?? 0) > task.queuedAt);
      const late = losingCandidates(tasks, winners).filter((succession) => succession.task.id === id);
      await supersede(ledger, [...supersededByFollowUp(task, tasks), ...late]);
      if (!isVoid(task, tasks)) return;
      const artifact = moved(task.artifact, 'superseded', ledger.stamp());
      await ledger.amend(id, 'report', (current) => ({ ...current, artifact }));
    } catch (error) {
      log.error({ task: id, error: messageOf(error) }, 'could not supersede earlier artifacts, which stay pending');
    }
  }

  async #watchQuarantine({ id }: Task): Promise<void> {
    const { ledger, log } = this.#parts;
    for (let ms = RECHECK_MS.first; ; ms = Math.min(ms * 2, RECHECK_MS.longest)) {
      await pause(ms, this.#stopping.signal);
      const task = tasksOf(ledger.live()).find((live) => live.id === id);
      if (!task || this.#stopping.signal.aborted) return;
      if (await this.#salvage(task)) break;
    }
    await ledger.exclusive(async () => {
      await this.#rank(await ledger.amend(id, 'report', (task) => ({ ...task, quarantined: undefined })));
    });
    log.info({ task: id }, 'quarantine lifted');
  }

  /** A check that fails has confirmed nothing, so the task waits in quarantine for the next one. */
  #salvage(task: Task): Promise<boolean> {
    return this.#parts.runner.salvage(task).catch((error) => {
      this.#parts.log.error({ task: task.id, error: messageOf(error) }, 'could not check for processes');
      return false;
    });
  }
}
