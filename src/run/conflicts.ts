import type { Git } from '../git/git.ts';
import { differingFiles, markersIn } from '../git/merge.ts';
import { noteOn } from '../model/note.ts';
import { type Origin, startCommit } from '../model/origin.ts';
import { recordOneSided } from '../store/transitions.ts';
import type { TaskRun } from './task-run.ts';

/** Records what the collected files still hold of a conflict, whatever the harness says that it has resolved. */
export async function checkConflicts(run: TaskRun): Promise<void> {
  const { origin, artifact, brief } = run.task;
  if (!origin || !(artifact || brief.resolves)) return;
  const { git } = await run.workspaces.context(run.task.workspace);
  const result = artifact?.commit ?? startCommit(origin);
  await run.note(noteOn('conflict_remains', await markersIn(git, origin.checkpoint.commit, result)));
  const oneSided = await oneSidedFiles(git, origin, result);
  if (oneSided.length > 0) await run.apply(recordOneSided(oneSided));
}

/**
 * The conflicting files that are just as the project has them. A file that git could not mark, being binary or deleted on
 * one side, also counts if it is just as the conflicted task left it.
 */
async function oneSidedFiles(git: Git, { conflict, checkpoint }: Origin, result: string): Promise<string[]> {
  if (!conflict) return [];
  const [notOurs, notTheirs] = await Promise.all([
    differingFiles(git, checkpoint.commit, result),
    differingFiles(git, conflict.commit, result),
  ]);
  return conflict.files.filter(
    (path) => !notOurs.includes(path) || (conflict.unmarked.includes(path) && !notTheirs.includes(path)),
  );
}
