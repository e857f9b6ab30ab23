import type { Repository } from '../git/repository.ts';
import type { LaneWarning } from '../lanes/lanes.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Checkpoint, Task } from '../model/task.ts';
import { duration } from '../util/format.ts';
import { withDeadline } from '../util/timers.ts';
import type { RunnerParts } from './context.ts';

interface Taken {
  checkpoint: Checkpoint;
  notes: Note[];
}

/** One checkpoint for each request, however many rows it has and whenever they start. */
export class Checkpoints {
  readonly #parts: RunnerParts;
  readonly #underWay = new Map<string, Promise<Taken>>();

  constructor(parts: RunnerParts) {
    this.#parts = parts;
  }

  /** It takes no row's signal: cancelling the row that came first must not fail the others. */
  for(task: Task, repo: Repository, base: string): Promise<Taken> {
    const taken =
      this.#underWay.get(task.request) ??
      this.#take(task, repo, base).finally(() => this.#underWay.delete(task.request));
    this.#underWay.set(task.request, taken);
    return taken;
  }

  async #take({ id, request }: Task, repo: Repository, base: string): Promise<Taken> {
    const { ledger, lanes, config } = this.#parts;
    const stored = (await ledger.findRequest(request))?.requests.find(({ key }) => key === request)?.checkpoint;
    if (stored) return { checkpoint: stored, notes: [] };

    const ms = config.limits.setupTimeout;
    const late = new TaskAbort('setup_failed', `the checkpoint took longer than ${duration(ms)}`);
    const { warnings, ...checkpoint } = await withDeadline({ ms, late }, (signal) =>
      base === 'checkout' ? lanes.checkpoint(repo, id, signal) : lanes.checkpointRef(repo, id, base, signal),
    );
    await ledger.exclusive(async () => {
      const turn = await ledger.findRequest(request);
      const requests = turn?.requests.map((other) => (other.key === request ? { ...other, checkpoint } : other));
      if (turn && requests) await ledger.report({ ...turn, requests });
    });
    return { checkpoint, notes: notesOf(warnings) };
  }
}

export function notesOf(warnings: readonly LaneWarning[]): Note[] {
  return warnings.map(({ code, paths }) => ({ code, detail: paths.slice(0, 5).join(', ') || undefined }));
}
