import type { Repository } from '../git/repository.ts';
import type { LaneWarning } from '../lanes/worktree/warnings.ts';
import { TaskAbort } from '../model/failure.ts';
import { type Note, pathList } from '../model/note.ts';
import type { Checkpoint } from '../model/origin.ts';
import type { Holdup, Holdups } from '../model/progress.ts';
import { duration } from '../util/format.ts';
import { withDeadline } from '../util/timers.ts';
import { firstCheckpoint } from './first-checkpoint.ts';
import type { TaskRun } from './task-run.ts';

export interface TakenCheckpoint {
  checkpoint: Checkpoint;
  notes: Note[];
}

/** Takes one checkpoint for each request, however many tasks it has and whenever they start. */
export class Checkpoints {
  readonly #underWay = new Map<string, Promise<TakenCheckpoint>>();
  /** For each request, the tasks that wait for its checkpoint, and what that waits for in turn. */
  readonly #waiting = new Map<string, { tasks: string[]; holdup?: Holdup }>();
  readonly #holdups: Holdups;

  constructor(holdups: Holdups) {
    this.#holdups = holdups;
  }

  /** It ignores the run's signal, because cancelling the task that asked first must not fail the others. */
  take(run: TaskRun, repo: Repository, base: string): Promise<TakenCheckpoint> {
    const { id, request } = run.task;
    const { tasks = [], holdup } = this.#waiting.get(request) ?? {};
    this.#showWait(request, holdup, [...tasks, id]);
    const taken = this.#underWay.get(request) ?? this.#take(run, repo, base).finally(() => this.#end(request));
    this.#underWay.set(request, taken);
    return taken;
  }

  #showWait(request: string, holdup: Holdup | undefined, tasks = this.#waiting.get(request)?.tasks): void {
    if (tasks) this.#waiting.set(request, { tasks, holdup });
    for (const task of tasks ?? []) this.#holdups.setHoldup(task, holdup);
  }

  #end(request: string): void {
    this.#showWait(request, undefined);
    this.#waiting.delete(request);
    this.#underWay.delete(request);
  }

  async #take(run: TaskRun, repo: Repository, base: string): Promise<TakenCheckpoint> {
    const { task, ledger, config } = run;
    const { request } = task;
    const stored = (await ledger.findRequest(request))?.requests.find(({ key }) => key === request)?.checkpoint;
    if (stored) return { checkpoint: stored, notes: [] };

    const ms = config.limits.setupTimeout;
    const late = new TaskAbort('setup_failed', `the checkpoint took longer than ${duration(ms)}`);
    const { warnings, ...taken } = await withDeadline({ ms, late }, (signal) =>
      firstCheckpoint(run, repo, base, signal, { onWait: (holdup) => this.#showWait(request, holdup) }),
    );
    await ledger.transaction((tx) => tx.setCheckpoint(request, taken));
    return { checkpoint: taken, notes: notesOf(warnings) };
  }
}

export function notesOf(warnings: readonly LaneWarning[]): Note[] {
  return warnings.map(({ code, paths, keptAt }) => ({ code, detail: pathList(paths) || undefined, keptAt }));
}
