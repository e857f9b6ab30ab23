import { recover } from '../lanes/integrate/integrate.ts';
import type { Context } from '../lanes/lanes.ts';
import { collect, LaneGone } from '../lanes/worktree/collect.ts';
import type { Changes } from '../model/artifact.ts';
import { TaskAbort } from '../model/failure.ts';
import { isCheckOnly } from '../model/next-steps.ts';
import type { Note } from '../model/note.ts';
import { type Origin, startCommit } from '../model/origin.ts';
import { offers, withholdsChanges } from '../model/task.ts';
import { saveChanges } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { notesOf } from './checkpoints.ts';
import { applyJournalId, laneAsCheckout } from './coordinator-lane.ts';
import type { TaskRun } from './task-run.ts';

/** The notes about files that are in the lane, where verify runs, but not in the artifact. */
const ONLY_IN_LANE: readonly Note['code'][] = [
  'ignored_files',
  'unread_in_lane',
  'nested_repository',
  'submodule_changes',
  'submodule_moved',
  'other_commit',
];

/** Saves a task's changes as an artifact, however the agent ended. It ignores a cancel, which must not cost the work. */
export async function collectChanges(run: TaskRun): Promise<void> {
  const { origin } = run.task;
  if (!origin) return void (await run.apply(saveChanges(undefined)));
  run.setDoing('collecting');
  await run
    .withRepository({ what: 'it' }, (context) => saveArtifact(run, context, origin))
    .catch(async (error) => {
      // `collect_failed` tells people that the files are still in the lane.
      if (error instanceof LaneGone) {
        await run.note([{ code: 'lane_deleted' }]);
        throw new TaskAbort('harness_failed', 'its lane was deleted');
      }
      throw new TaskAbort('collect_failed', messageOf(error));
    });
}

/** After a crash, rolls back any half-applied worker's change in a coordinator's lane. It never rejects. */
export async function recoverApplies({ task, ledger, lanes }: TaskRun): Promise<void> {
  if (!task.brief.coordinates || !task.origin) return;
  try {
    const lane = await laneAsCheckout(lanes, task);
    for (const worker of await ledger.threadTasks(task.id)) {
      if (worker.parent && offers(worker, 'pending')) await recover(lane, applyJournalId(task, worker));
    }
  } catch {
    // Collection comes next, and reports whatever is wrong with the lane.
  }
}

async function saveArtifact(run: TaskRun, context: Context, origin: Origin): Promise<void> {
  const { id, brief, failure } = run.task;
  const isReadonly = brief.permission === 'readonly';
  const request = { id, start: startCommit(origin), base: origin.checkpoint.commit, merged: origin.merged, isReadonly };
  const { artifact, warnings, movesTo } = await collect(context, origin.worktree, request);

  const notes = notesOf(warnings);
  // `kept_aside` does not name the repositories again, so it must come right after the note that does.
  const lastNested = notes.findLastIndex(({ code }) => code === 'nested_repository' || code === 'submodule_changes');
  if (movesTo) notes.splice(lastNested + 1, 0, { code: 'kept_aside', detail: movesTo });
  const mayComplete = !isReadonly && !withholdsChanges({ notes });
  const changes = artifact ?? (mayComplete ? await adoptedWork(run, origin) : undefined);
  const willVerify = brief.verify && !isReadonly && !failure && (changes || brief.verify.asked);
  if (willVerify && notes.some(({ code }) => ONLY_IN_LANE.includes(code))) notes.push({ code: 'verify_saw_more' });
  await run.apply(saveChanges(changes), notes);
}

/**
 * A retry that succeeds without changing more has found the partial work complete, and offers it as its own. So does a
 * task that only checks that work, and a Fix, which must not end with a ✓ while the check still fails.
 */
async function adoptedWork({ task, ledger }: TaskRun, { ancestors }: Origin): Promise<Changes | undefined> {
  const [start] = ancestors;
  const goesOn =
    task.retryFor === 'message' ||
    ((task.retryOf || isCheckOnly(task) || task.brief.follows?.as === 'fix') && start?.group === task.group);
  if (task.failure || !start || !goesOn) return undefined;
  const partial = (await ledger.findTask(start.task))?.task.artifact;
  return partial?.state === 'pending'
    ? { commit: partial.commit, tree: partial.tree, files: partial.files }
    : undefined;
}
