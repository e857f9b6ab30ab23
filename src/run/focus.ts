import { Gh } from '../artifacts/forge/gh.ts';
import { diffOf } from '../artifacts/forge/pull-request.ts';
import { defaultBranch } from '../git/branches.ts';
import { mergeBase } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { patch } from '../git/patch.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Origin } from '../model/origin.ts';
import { patchForAgent } from '../model/patch.ts';
import type { TaskRun } from './task-run.ts';

/** The diff that a task is pointed at, if any. The host supplies it, because a lane's own `git diff` is empty. */
export async function diffInFocus(
  run: TaskRun,
  git: Git,
  { checkpoint, ancestors }: Origin,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { focus } = run.task.brief;
  if (!focus || focus.kind === 'paths' || focus.kind === 'candidates') return undefined;
  const artifact = ancestors[0]?.commit;
  // The tip of a branch has nothing uncommitted, so its changes are those of the whole branch.
  if (focus.kind === 'diff' && (artifact || !checkpoint.destination)) {
    return patchForAgent(
      await patch(git, artifact ? checkpoint.commit : checkpoint.head, artifact ?? checkpoint.commit),
    );
  }
  const pr = (focus.kind === 'pr' && focus.pr) || (!artifact && checkpoint.destination?.url);
  if (pr) return diffOf(new Gh(run.newTree, run.task.workspace.path, signal), pr);
  const target = await defaultBranch(git);
  const fork = target && (await mergeBase(git, target, checkpoint.commit));
  if (!fork)
    throw new TaskAbort(
      'setup_failed',
      'there is no default branch to compare with; name a pull request, as in --pr 12',
    );
  return patchForAgent(await patch(git, fork, artifact ?? checkpoint.commit));
}
