import { destinationOf, isDelivered } from '../artifacts/destination.ts';
import { undeliveredChange } from '../artifacts/publish/tree.ts';
import { mergeBaseOf } from '../artifacts/supersede.ts';
import { currentBranch } from '../git/branches.ts';
import { commitTree } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { markersIn, transplant } from '../git/merge.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Origin } from '../model/origin.ts';
import { hasArtifact, type Task, type TaskWithArtifact, unfinishedIn } from '../model/task.ts';
import { workspaceOf } from '../settings/config.ts';
import type { LedgerReader } from '../store/reader.ts';
import type { TakenCheckpoint } from './checkpoints.ts';
import { pullRequestToRead } from './first-checkpoint.ts';
import { withoutAgentSettings } from './strangers.ts';
import type { TaskRun } from './task-run.ts';

export interface StartPoint extends Omit<Origin, 'worktree'> {
  /** The commit that the lane is to hold. */
  commit: string;
  notes: Note[];
  predecessor?: Task;
  conflicts?: string[];
}

interface Source {
  git: Git;
  takeCheckpoint(): Promise<TakenCheckpoint>;
}

/** Turns the base that admission chose into a commit: an earlier artifact, a conflict to resolve, or a new checkpoint. */
export async function startPointFor(run: TaskRun, source: Source): Promise<StartPoint> {
  const { task, ledger } = run;
  const chain = await baseChain(task, ledger);
  const predecessor = chain.find(hasWork);
  if (predecessor && !pullRequestToRead(task) && !(await isOnBranch(predecessor, ledger))) {
    const { id, group, origin, artifact } = predecessor;
    const ancestors = [{ task: id, group, commit: artifact.commit }, ...origin.ancestors];
    // A retry takes on the whole job of the attempts before it, so their work is finished once it succeeds.
    const attempts = await earlierAttempts(task, ledger);
    return {
      checkpoint: origin.checkpoint,
      ancestors,
      branch: origin.branch,
      unfinished: unfinishedIn(predecessor).filter((one) => !attempts.includes(one)),
      conflict: origin.conflict,
      commit: artifact.commit,
      notes: [],
      predecessor,
    };
  }
  if (task.brief.resolves) return conflictOf(task.brief.resolves, run, source);
  const [taken, branch] = await Promise.all([source.takeCheckpoint(), startingBranch(run, source.git)]);
  const { commit, destination, isPullRequest } = taken.checkpoint;
  const isFromBase = !destination && !isPullRequest;
  return { ...taken, ancestors: [], branch: isFromBase ? branch : undefined, commit, predecessor: chain[0] };
}

/** Work that has reached the thread's branch is taken from there, with whatever others have added. */
async function isOnBranch(task: Task, ledger: LedgerReader): Promise<boolean> {
  return isDelivered(task) && destinationOf(task, await ledger.threadTasks(task.id)) !== undefined;
}

/** The checkout's branch, for a task that starts from the checkout. Tasks that share a checkpoint share its branch. */
async function startingBranch({ task, ledger, config }: TaskRun, git: Git): Promise<string | undefined> {
  if (workspaceOf(config, task.workspace)?.base !== 'checkout') return undefined;
  const tasks = (await ledger.findTask(task.id))?.turn.tasks ?? [];
  const earlier = tasks.find(({ id, request, origin }) => origin && (id === task.parent || request === task.request));
  return earlier?.origin?.branch ?? currentBranch(git);
}

async function earlierAttempts({ retryOf }: Task, ledger: LedgerReader): Promise<string[]> {
  const earlier = retryOf && (await ledger.findTask(retryOf))?.task;
  return earlier ? [earlier.id, ...(await earlierAttempts(earlier, ledger))] : [];
}

/** The task's base, that task's base, and so on, as far as the first that has work to build on. */
export async function baseChain(task: Task, ledger: LedgerReader): Promise<Task[]> {
  const base = task.base && (await ledger.findTask(task.base.task))?.task;
  if (!base) return [];
  return hasWork(base) ? [base] : [base, ...(await baseChain(base, ledger))];
}

function hasWork(task: Task): task is TaskWithArtifact {
  return hasArtifact(task) && task.artifact.state !== 'discarded';
}

/** The conflicted task's change, merged into whatever it conflicted with, markers included. */
async function conflictOf(id: string, run: TaskRun, source: Source): Promise<StartPoint> {
  const { ledger } = run;
  const conflicted = (await ledger.findTask(id))?.task;
  if (!conflicted || !hasArtifact(conflicted)) {
    throw new TaskAbort('setup_failed', `${id} no longer has changes to resolve`);
  }
  const { origin, artifact } = conflicted;
  const { onto: theirs } = artifact.decisions.at(-1)?.failure ?? {};
  const context = { git: source.git, layout: run.lanes.layout };
  const branchTip = theirs && origin.checkpoint.isStrangers ? await withoutAgentSettings(context, theirs) : theirs;
  const taken = branchTip
    ? { checkpoint: { ...origin.checkpoint, commit: branchTip, head: branchTip }, notes: [] }
    : await source.takeCheckpoint();
  const base = branchTip
    ? (await undeliveredChange(source.git, conflicted, branchTip)).base
    : await mergeBaseOf(ledger, conflicted);
  const onto = taken.checkpoint.commit;
  const { tree, conflicts } = await transplant(source.git, { base, artifact: artifact.commit }, onto);
  const commit = await commitTree(source.git, tree, onto, 'A conflict to resolve');
  const marked = await markersIn(source.git, onto, commit);
  return {
    ...taken,
    ancestors: [],
    branch: branchTip ? origin.branch : await startingBranch(run, source.git),
    unfinished: unfinishedIn(conflicted),
    merged: commit,
    conflict: {
      commit: artifact.commit,
      files: conflicts,
      unmarked: conflicts.filter((path) => !marked.includes(path)),
    },
    commit,
    conflicts,
  };
}
