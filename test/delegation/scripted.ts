import type { Runner } from '../../src/delegation/dispatcher.ts';
import type { TaskFailure } from '../../src/model/failure.ts';
import { failureOf } from '../../src/model/failure.ts';
import type { Origin, Task } from '../../src/model/task.ts';
import type { Ledger } from '../../src/store/ledger.ts';

export interface ScriptedRun {
  task: Task;
  signal: AbortSignal;
  resolve(problem: TaskFailure | undefined): void;
  reject(error: Error): void;
}

/** Runs that last until a test ends them. Like real ones, they do not end the moment that they are aborted. */
export class ScriptedRunner implements Runner {
  readonly started: string[] = [];
  readonly runs = new Map<string, ScriptedRun>();
  /** Tasks that have a process which will not go. */
  readonly survivors = new Set<string>();
  onStart: ((task: Task) => void) | undefined;
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  run(task: Task, signal: AbortSignal): Promise<TaskFailure | undefined> {
    this.onStart?.(task);
    this.started.push(task.id);
    return new Promise((resolve, reject) => void this.runs.set(task.id, { task, signal, resolve, reject }));
  }

  async salvage(task: Task): Promise<boolean> {
    return !this.survivors.has(task.id);
  }

  /** Without a `code`, a run succeeds unless it was aborted. */
  async end(id: string, code?: TaskFailure['code'], record?: Partial<Task>): Promise<void> {
    const run = this.runs.get(id);
    if (!run) throw new Error(`${id} is not running`);
    if (record) await this.record(id, record);
    if (code === 'exit_unconfirmed') this.survivors.add(id);
    this.runs.delete(id);
    run.resolve(code ? { code } : run.signal.aborted ? failureOf(run.signal.reason, 'internal') : undefined);
  }

  /** Writes to a task's record as a run does, along with where it started. */
  async record(id: string, fields: Partial<Task>): Promise<void> {
    await this.#ledger.exclusive(async () => {
      const ancestors = await this.#ancestorsOf((await this.#ledger.findTask(id))?.task);
      const origin = { checkpoint: { commit: 'c' }, ancestors, worktree: '/lane' };
      await this.#ledger.amend(id, 'report', (task) => ({ ...task, origin, ...fields }));
    });
  }

  async #ancestorsOf(task: Task | undefined): Promise<Origin['ancestors']> {
    const base = task?.base && (await this.#ledger.findTask(task.base.task))?.task;
    if (!base) return [];
    const own = base.artifact ? [{ task: base.id, group: base.group, commit: base.artifact.commit }] : [];
    return [...own, ...(await this.#ancestorsOf(base))];
  }
}
