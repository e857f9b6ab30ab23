import type { Accepted } from '../../../src/delegation/admission/admission.ts';
import { isLive, isQuarantined, type Task } from '../../../src/model/task.ts';
import type { Turn } from '../../../src/model/turn.ts';
import type { Rig } from '../rig.ts';

/** Watches a rig for broken promises. It shares no code with the scheduler, and counts slots by the runs that exist. */
export class Referee {
  /** Collected, because the code under test would catch what a listener throws. */
  readonly faults: string[] = [];
  /** Every task that was ever on record, as last seen. */
  readonly tasks = new Map<string, Task>();
  readonly #rig: Rig;
  readonly #threadOf = new Map<string, string>();
  readonly #accepted = new Map<string, string[]>();
  readonly #cancelled = new Set<string>();
  /** By a thread's oldest queued task: the other threads that were served while it could have been. */
  readonly #passedBy = new Map<string, Set<string>>();
  /** A start that could not be stored leaves the rest of that round planned around a task that is not there. */
  #orderUpset = false;

  constructor(rig: Rig) {
    this.#rig = rig;
    rig.ledger.subscribe((turn) => this.#changed(turn));
    rig.runner.onStart = (task) => this.#starting(task);
  }

  accepted(key: string, { tasks, how }: Accepted): void {
    const ids = tasks.map(({ id }) => id);
    const known = this.#accepted.get(key);
    this.#check(!known || (how === 'replayed' && String(known) === String(ids)), 'a replay was admitted anew');
    this.#accepted.set(key, [...new Set([...(known ?? []), ...ids])]);
  }

  /** Called once a cancel has been answered. */
  cancelled(ids: readonly string[]): void {
    for (const id of ids) {
      this.#cancelled.add(id);
      this.#check(this.#rig.runner.runs.get(id)?.signal.aborted !== false, 'a cancelled run was not told to stop');
    }
  }

  atRest(): void {
    const { runner, config, monitor } = this.#rig;
    this.#orderUpset = false;
    const all = [...this.tasks.values()];
    // A quarantine is lifted some time after its process has gone.
    const holders = all.filter((task) => runner.runs.has(task.id) || isQuarantined(task));
    for (const task of all) {
      this.#check((task.state === 'running') === runner.runs.has(task.id), 'the record and the runs disagree');
      if (task.state !== 'queued') continue;
      this.#check(!this.#couldRun(task, holders), 'a task waits although nothing is in its way');
      this.#check(monitor.wait(task.id) !== undefined, 'a task waits without a reason to show');
      this.#check(Date.now() < task.queuedAt + config.limits.queueTimeout, 'a task outstayed queueTimeout');
    }
  }

  atEnd(): void {
    const accepted = new Set([...this.#accepted.values()].flat());
    for (const id of accepted) this.#check(this.tasks.has(id), 'an accepted task was lost');
    for (const task of this.tasks.values()) {
      this.#check(accepted.has(task.id), 'a refused request left a task');
      this.#check(!isLive(task), 'a task never settled');
      this.#check(!isQuarantined(task), 'a quarantine never ended');
    }
  }

  #changed(turn: Turn): void {
    this.#check(turn.tasks.length <= this.#rig.config.limits.tasksPerTurn, 'tasksPerTurn was passed');
    for (const task of turn.tasks) {
      const before = this.tasks.get(task.id);
      if (before && !isLive(before)) {
        this.#check(task.state === before.state && task.endedAt === before.endedAt, 'a task settled twice');
      } else if (task.failure?.code === 'storage_failed') this.#orderUpset = true;
      this.tasks.set(task.id, task);
      this.#threadOf.set(task.id, turn.thread.id);
    }
  }

  #starting(task: Task): void {
    const { runner } = this.#rig;
    const all = [...this.tasks.values()];
    const alive = all.filter(({ id }) => runner.runs.has(id) || runner.survivors.has(id));
    const failure = this.#failure(task, alive);
    this.#check(!failure, `a task started despite ${failure}`);
    this.#check(!runner.started.includes(task.id), 'a task started twice');
    this.#check(!this.#cancelled.has(task.id), 'a cancelled task started late');
    const ahead = task.base?.mustSucceed ? this.tasks.get(task.base.task) : undefined;
    this.#check(!ahead || ahead.state === 'succeeded', 'a follow-up started although the task ahead did not succeed');
    if (this.#orderUpset) this.#passedBy.clear();
    else this.#checkFairness(task, all);
  }

  /** In a thread nobody is overtaken without cause, and an idle thread waits for each other thread at most once. */
  #checkFairness(task: Task, all: readonly Task[]): void {
    const holders = all.filter((other) => other.id !== task.id && (other.state === 'running' || isQuarantined(other)));
    const served = this.#threadOf.get(task.id) ?? '';
    for (const thread of new Set(this.#threadOf.values())) {
      const own = all.filter(({ id }) => this.#threadOf.get(id) === thread);
      const queued = own.filter(({ state }) => state === 'queued');
      const ready = queued.filter((other) => this.#couldRun(other, holders));
      const oldest = queued[0]?.id ?? '';
      if (thread === served) {
        const at = own.findIndex(({ id }) => id === task.id);
        this.#check(!ready.some((other) => own.indexOf(other) < at), 'a task overtook an earlier one of its thread');
        this.#passedBy.delete(oldest);
      } else if (ready.length > 0 && !own.some((other) => holders.includes(other))) {
        const passedBy = this.#passedBy.get(oldest) ?? new Set();
        this.#check(!passedBy.has(served), 'a thread was served twice while another starved');
        this.#passedBy.set(oldest, passedBy.add(served));
      }
    }
  }

  #failure(task: Task, holders: readonly Task[]): string | undefined {
    const { limits, harnesses } = this.#rig.config;
    const cap = harnesses.find(({ name }) => name === task.harness)?.maxConcurrent ?? limits.concurrent;
    const ahead = task.base && this.tasks.get(task.base.task);
    if (holders.length >= limits.concurrent) return 'limits.concurrent';
    if (holders.filter(({ harness }) => harness === task.harness).length >= cap) return 'maxConcurrent';
    if (holders.some(({ lane }) => lane === task.lane)) return 'a busy lane';
    if (holders.some((other) => overlap(task, other))) return 'a busy folder';
    return ahead && (isLive(ahead) || isQuarantined(ahead)) ? 'an unfinished task ahead' : undefined;
  }

  #couldRun(task: Task, holders: readonly Task[]): boolean {
    const queued = [...this.tasks.values()].filter(({ state }) => state === 'queued');
    const firstInLane = queued.find(({ lane }) => lane === task.lane) === task;
    const mayYield = queued.some((other) => overlap(task, other) && holders.some((held) => overlap(held, other)));
    return firstInLane && !mayYield && !this.#failure(task, holders);
  }

  #check(holds: boolean, fault: string): void {
    if (!holds && !this.faults.includes(fault)) this.faults.push(fault);
  }
}

function overlap({ workspace: a }: Task, { workspace: b }: Task): boolean {
  return !a.git && !b.git && (a.path.startsWith(b.path) || b.path.startsWith(a.path));
}
