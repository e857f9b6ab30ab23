import type { Lanes } from '../lanes/lanes.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import type { Changes } from '../model/artifact.ts';
import { TaskAbort } from '../model/failure.ts';
import { noteOn } from '../model/note.ts';
import { type Origin, offers, startCommit } from '../model/task.ts';
import { saveChanges } from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { notesOf } from './checkpoints.ts';
import { applyJournalId, laneAsRepository } from './coordinator-lane.ts';
import type { TaskRun } from './task-run.ts';

/** Saves what a task changed in its lane as an artifact, however the agent ended. */
export class CollectStep {
  readonly #lanes: Lanes;
  readonly #workspaces: Workspaces;

  constructor(lanes: Lanes, workspaces: Workspaces) {
    this.#lanes = lanes;
    this.#workspaces = workspaces;
  }

  /** It ignores the run's signal, because a cancel must not cost the work. */
  async run(run: TaskRun): Promise<void> {
    const { origin } = run.task;
    if (!origin) return void (await run.apply(saveChanges(undefined)));
    run.setDoing('collecting');
    const ms = run.config.limits.setupTimeout;
    const late = new Error(`it took longer than ${duration(ms)}`);
    await withDeadline({ ms, late }, (signal) => this.#collect(run, origin, signal)).catch((error) => {
      throw new TaskAbort('collect_failed', messageOf(error));
    });
  }

  /** After a crash, rolls back any half-applied worker's change in a coordinator's lane. It never rejects. */
  async recoverApplies({ task, ledger }: TaskRun): Promise<void> {
    if (!task.brief.coordinates || !task.origin) return;
    try {
      const lane = await laneAsRepository(this.#lanes, task);
      for (const worker of await ledger.threadTasks(task.id)) {
        if (worker.parent && offers(worker, 'pending')) await this.#lanes.recover(lane, applyJournalId(task, worker));
      }
    } catch {
      // Collection comes next, and reports whatever is wrong with the lane.
    }
  }

  async #collect(run: TaskRun, origin: Origin, signal: AbortSignal): Promise<void> {
    const { id, workspace, brief } = run.task;
    const repo = await unlessAborted(this.#workspaces.repository(workspace), signal);
    const request = { id, start: startCommit(origin), base: origin.checkpoint.commit };
    const { artifact, warnings, movesTo } = await this.#lanes.collect(repo, origin.worktree, request, signal);

    const notes = notesOf(warnings);
    const isReadonly = brief.permission === 'readonly';
    if (movesTo) notes.push({ code: 'kept_aside', detail: movesTo });
    if (isReadonly && artifact) notes.push({ code: 'readonly_wrote' });
    const changes = isReadonly ? undefined : (artifact ?? (await workCompletedByRetry(run, origin)));
    if (changes && brief.resolves) {
      // A harness may say that it has resolved a conflict, and have left markers all the same.
      notes.push(...noteOn('conflict_remains', await this.#lanes.markersIn(repo, request.base, changes.commit)));
    }
    await run.apply(saveChanges(changes), notes);
  }
}

/** A retry that succeeds without changing more has found the partial work complete, and offers it as its own. */
async function workCompletedByRetry({ task, ledger }: TaskRun, { ancestors }: Origin): Promise<Changes | undefined> {
  const [start] = ancestors;
  if (task.failure || !task.retryOf || start?.group !== task.group) return undefined;
  const partial = (await ledger.findTask(start.task))?.task.artifact;
  return partial?.state === 'pending'
    ? { commit: partial.commit, tree: partial.tree, files: partial.files }
    : undefined;
}
