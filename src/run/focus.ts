import { defaultBranch } from '../git/branches.ts';
import { mergeBase } from '../git/commits.ts';
import { patch } from '../git/diff.ts';
import type { Git } from '../git/git.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Origin } from '../model/task.ts';
import { readToEnd } from '../process/read.ts';
import { oneLine } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';

const PULL_REQUEST_CHARS = 5_000_000;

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
  if (focus.kind === 'diff') {
    return patch(git, artifact ? checkpoint.commit : checkpoint.head, artifact ?? checkpoint.commit);
  }
  if (focus.pr) return pullRequestDiff(run, focus.pr, signal);
  const target = await defaultBranch(git);
  const fork = target && (await mergeBase(git, target, checkpoint.commit));
  if (!fork)
    throw new TaskAbort(
      'setup_failed',
      'there is no default branch to compare with; name a pull request, as in --pr 12',
    );
  return patch(git, fork, artifact ?? checkpoint.commit);
}

function pullRequestDiff(run: TaskRun, pr: string, signal: AbortSignal): Promise<string> {
  return run.withProcesses({ purpose: 'delivery', directory: run.task.workspace.path }, async (tree) => {
    const child = tree.launch({ command: ['gh', 'pr', 'diff', '--color=never', pr] });
    let diff = '';
    const { code, startError, stderr } = await readToEnd(child, signal, (line) => {
      if (diff.length < PULL_REQUEST_CHARS) diff += `${line}\n`;
    });
    if (startError) throw new TaskAbort('setup_failed', 'reading a pull request needs the GitHub CLI, gh, on the host');
    if (code !== 0) throw new TaskAbort('setup_failed', `gh pr diff ${pr}: ${oneLine(stderr, 300)}`);
    return diff;
  });
}
