import type { Repository } from '../git/repository.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Origin } from '../model/task.ts';
import { GH_LOGIN } from '../process/environment.ts';
import { oneLine } from '../util/strings.ts';
import { unlessAborted } from '../util/timers.ts';
import type { RunContext } from './context.ts';

const PULL_REQUEST_CHARS = 5_000_000;

/** The diff that a task is pointed at, if any. The host supplies it, because a lane's own `git diff` is empty. */
export async function diffInFocus(
  context: RunContext,
  repo: Repository,
  { checkpoint, ancestors }: Origin,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { lanes } = context.parts;
  const { focus } = context.task.brief;
  if (!focus || focus.kind === 'paths' || focus.kind === 'candidates') return undefined;
  const artifact = ancestors[0]?.commit;
  if (focus.kind === 'diff') {
    return lanes.patch(repo, artifact ? checkpoint.commit : checkpoint.head, artifact ?? checkpoint.commit);
  }
  if (focus.pr) return pullRequest(context, focus.pr, signal);
  const target = await lanes.defaultBranch(repo);
  const fork = target && (await lanes.mergeBase(repo, target, checkpoint.commit));
  if (!fork)
    throw new TaskAbort(
      'setup_failed',
      'there is no default branch to compare with; name a pull request, as in --pr 12',
    );
  return lanes.patch(repo, fork, artifact ?? checkpoint.commit);
}

function pullRequest(context: RunContext, pr: string, signal: AbortSignal): Promise<string> {
  return context.withProcesses(context.task.workspace.path, (tree) => {
    const child = tree.launch({
      command: ['gh', 'pr', 'diff', '--color=never', pr],
      inherit: GH_LOGIN,
    });
    child.endInput();
    const read = async (): Promise<string> => {
      let diff = '';
      for await (const line of child.lines) if (diff.length < PULL_REQUEST_CHARS) diff += `${line}\n`;
      const { code, startError, stderr } = await child.exit;
      if (startError)
        throw new TaskAbort('setup_failed', 'reading a pull request needs the GitHub CLI, gh, on the host');
      if (code !== 0) throw new TaskAbort('setup_failed', `gh pr diff ${pr}: ${oneLine(stderr, 300)}`);
      return diff;
    };
    return unlessAborted(read(), signal);
  });
}
