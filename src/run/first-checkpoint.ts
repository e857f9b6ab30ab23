import { destinationIn, inSeries } from '../artifacts/destination.ts';
import { Gh } from '../artifacts/forge/gh.ts';
import { findPullRequest, withPullRequest } from '../artifacts/forge/pull-request.ts';
import { tipOf } from '../artifacts/tip.ts';
import { findBranch } from '../git/branches.ts';
import type { Git } from '../git/git.ts';
import { fetchTip } from '../git/remotes.ts';
import type { Repository } from '../git/repository.ts';
import type { Context } from '../lanes/lanes.ts';
import { checkpoint, checkpointRef } from '../lanes/worktree/checkpoint.ts';
import type { LaneWarning } from '../lanes/worktree/warnings.ts';
import { isAuxiliary } from '../model/coordination.ts';
import { type Destination, nameOf } from '../model/destination.ts';
import type { Checkpoint } from '../model/origin.ts';
import type { ThreadState } from '../model/scope.ts';
import type { Task } from '../model/task.ts';
import { MAIN_THREAD } from '../model/thread.ts';
import { tasksOf } from '../model/turn.ts';
import { recordEnding } from '../store/transitions.ts';
import { withoutAgentSettings } from './strangers.ts';
import type { TaskRun } from './task-run.ts';

type Start = Omit<Checkpoint, 'head'>;

/**
 * The checkpoint of a request that builds on no artifact. It is the pull request that is to be read, the branch that was
 * named, the branch that the thread owns, or else the workspace's `base`.
 */
export async function firstCheckpoint(
  run: TaskRun,
  repo: Repository,
  base: string,
  signal: AbortSignal,
  ticket: Context['ticket'],
): Promise<Checkpoint & { warnings: LaneWarning[] }> {
  const { task, ledger, lanes, newTree } = run;
  const [context, gh] = [{ ...lanes.context(repo, signal), ticket }, new Gh(newTree, repo.top, signal)];
  const state = await ledger.thread(run.thread);
  const series = seriesFor(task, state);
  const pullRequest = pullRequestToRead(task);
  const start = pullRequest
    ? await pullRequestHead(gh, context.git, pullRequest)
    : await branchTip(run, gh, context.git, inSeries(series, task.workspace, tasksOf(state.turns)));
  const ref = start?.isStrangers ? await withoutAgentSettings(context, start.commit) : (start?.commit ?? base);
  const taken = await (ref === 'checkout' ? checkpoint(context, task.id) : checkpointRef(context, task.id, ref));
  return { ...start, ...taken, series };
}

export function pullRequestToRead({ brief: { focus, permission, branch } }: Task): string | undefined {
  return permission === 'readonly' && focus?.kind === 'pr' && !branch ? focus.pr : undefined;
}

/** A task belongs to the series of the one that it goes on from, or else to the thread's latest. */
function seriesFor({ base, brief, group, workspace, retryOf }: Task, state: ThreadState): string | undefined {
  const tasks = tasksOf(state.turns).filter((task) => task.origin && task.workspace.path === workspace.path);
  const started = (id?: string) => tasks.find((task) => task.id === id);
  const followed = started(base?.task) ?? started(brief.resolves) ?? started(retryOf);
  if (!followed && (brief.fresh || brief.branch)) return group;
  // In a continuous direct chat, `new` begins a series, which every task after it must call by the same name.
  const renewedAt = state.thread.id === MAIN_THREAD ? state.scope.renewedAt : 0;
  const latest = tasks.findLast((task) => task.queuedAt > renewedAt && !isAuxiliary(task));
  const before = followed ?? started(brief.follows?.task) ?? latest;
  if (before) return before.origin?.checkpoint.series;
  return renewedAt > 0 ? `new:${renewedAt}` : undefined;
}

/** A pull request of another repository has no files here, and is read by its diff alone. */
async function pullRequestHead(gh: Gh, git: Git, which: string): Promise<Start | undefined> {
  const found = await findPullRequest(gh, git, which);
  const tip = found && (await fetchTip(git, found.head, found.head.ref));
  return tip && { commit: tip.commit, isPullRequest: true, isStrangers: found.destination.fork !== undefined };
}

async function branchTip(run: TaskRun, gh: Gh, git: Git, series: readonly Task[]): Promise<Start | undefined> {
  const { branch, resolves, permission } = run.task.brief;
  // A Resolve needs a checkpoint only if its conflict was with the checkout.
  if (resolves) return undefined;
  const isKnown = series.some(({ origin }) => origin?.checkpoint.destination);
  const named = branch && !isKnown ? await namedDestination(gh, git, branch) : undefined;
  const destination = named ?? destinationIn(series);
  if (!destination) return undefined;
  const tip = await tipOf(gh, git, destination);
  const name = nameOf(destination);
  if (typeof tip === 'string') {
    if (named) throw new Error(tip === 'deleted' ? `there is no branch ${name}` : `${named.url} has been ${tip}`);
    await run.apply(recordEnding(destination, tip));
    return undefined;
  }
  if (tip.isDefault && permission !== 'readonly')
    throw new Error(`${name} is a default branch, and nothing is pushed to one. Name another, or use --fresh`);
  return { commit: tip.commit, destination, isStrangers: destination.fork !== undefined };
}

async function namedDestination(gh: Gh, git: Git, name: string): Promise<Destination> {
  const isPullRequest = /^(?:\d+$|https?:)/.test(name);
  const found = isPullRequest ? (await findPullRequest(gh, git, name))?.destination : await findBranch(git, name);
  if (found) return isPullRequest ? found : withPullRequest(gh, git, found);
  throw new Error(isPullRequest ? `${name} is not a pull request of this repository` : `there is no branch ${name}`);
}
