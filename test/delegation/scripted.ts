import { EventEmitter } from 'node:events';
import { failureOf, TaskAbort, type TaskFailure } from '../../src/model/failure.ts';
import type { Origin } from '../../src/model/origin.ts';
import type { Task } from '../../src/model/task.ts';
import type { RunHandle, Runner } from '../../src/run/handle.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import type { Found } from '../../src/store/reader.ts';
import { overwrite } from '../store/records.ts';

export interface ScriptedRun {
  task: Task;
  signal: AbortSignal;
  resolve(failure: TaskFailure | undefined): void;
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

  start({ task }: Found): RunHandle {
    this.onStart?.(task);
    this.started.push(task.id);
    const controller = new AbortController();
    const { signal } = controller;
    const ended = new Promise<TaskFailure | undefined>((resolve, reject) => {
      this.runs.set(task.id, { task, signal, resolve, reject });
    });
    return {
      events: new EventEmitter(),
      finished: ended.catch((error) => failureOf(error, 'internal')),
      cancel: (reason) => controller.abort(new TaskAbort(reason)),
      answer: async () => false,
    };
  }

  async stopProcesses({ task }: Found): Promise<boolean> {
    return !this.survivors.has(task.id);
  }

  async salvage({ task }: Found): Promise<TaskFailure | undefined> {
    return (await this.#ledger.findTask(task.id))?.task.failure;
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
    await this.#ledger.transaction(async (tx) => {
      const ancestors = await this.#ancestorsOf((await this.#ledger.findTask(id))?.task);
      const origin = { checkpoint: { commit: 'c' }, ancestors, worktree: '/lane' };
      await tx.apply(id, overwrite({ origin, ...fields }));
    });
  }

  async #ancestorsOf(task: Task | undefined): Promise<Origin['ancestors']> {
    const base = task?.base && (await this.#ledger.findTask(task.base.task))?.task;
    if (!base) return [];
    const own = base.artifact ? [{ task: base.id, group: base.group, commit: base.artifact.commit }] : [];
    return [...own, ...(await this.#ancestorsOf(base))];
  }
}
