import { mergeBaseOf } from '../artifacts/supersede.ts';
import { commitTree } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { transplant } from '../git/merge.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import { hasArtifact, type Origin, type Task, type TaskWithArtifact } from '../model/task.ts';
import type { LedgerReader } from '../store/reader.ts';
import type { TakenCheckpoint } from './checkpoints.ts';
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
export async function startPointFor({ task, ledger }: TaskRun, source: Source): Promise<StartPoint> {
  const chain = await baseChain(task, ledger);
  const predecessor = chain.find(hasWork);
  if (predecessor) {
    const { id, group, origin, artifact } = predecessor;
    const ancestors = [{ task: id, group, commit: artifact.commit }, ...origin.ancestors];
    return { checkpoint: origin.checkpoint, ancestors, commit: artifact.commit, notes: [], predecessor };
  }
  if (task.brief.resolves) return conflictOf(task.brief.resolves, ledger, source);
  const taken = await source.takeCheckpoint();
  return { ...taken, ancestors: [], commit: taken.checkpoint.commit, predecessor: chain[0] };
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
async function conflictOf(id: string, ledger: LedgerReader, source: Source): Promise<StartPoint> {
  const conflicted = (await ledger.findTask(id))?.task;
  if (!conflicted || !hasArtifact(conflicted)) {
    throw new TaskAbort('setup_failed', `${id} no longer has changes to resolve`);
  }
  const { origin, artifact } = conflicted;
  const branchTip = artifact.decisions.at(-1)?.failure?.onto;
  const taken = branchTip
    ? { checkpoint: { commit: branchTip, head: branchTip }, notes: [] }
    : await source.takeCheckpoint();
  const base = branchTip ? origin.checkpoint.commit : await mergeBaseOf(ledger, conflicted);
  const onto = taken.checkpoint.commit;
  const { tree, conflicts } = await transplant(source.git, { base, artifact: artifact.commit }, onto);
  const commit = await commitTree(source.git, tree, onto, 'A conflict to resolve');
  return { ...taken, ancestors: [], commit, conflicts };
}
