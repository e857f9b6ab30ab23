import type { Desk } from '../artifacts/desk.ts';
import { currentBranch } from '../git/branches.ts';
import { commitOf } from '../git/commits.ts';
import type { PlannedSetup } from '../lanes/pool/chore.ts';
import type { Pool } from '../lanes/pool/pool.ts';
import { ignoredRoots } from '../lanes/setup/local-files.ts';
import { isSetupCurrent } from '../lanes/setup/provision.ts';
import { recordBaseline } from '../lanes/worktree/baseline.ts';
import { hooksMentioning, reviewSharedSettings, sharedSettings } from '../lanes/worktree/git-settings.ts';
import { TaskAbort } from '../model/failure.ts';
import { noteOn } from '../model/note.ts';
import { hasArtifact, type Task } from '../model/task.ts';
import type { ThreadContext } from '../ports/thread-context.ts';
import { enterLane } from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { candidatesToJudge } from './candidates.ts';
import type { Checkpoints } from './checkpoints.ts';
import { deliveryPrompt } from './delivery-prompt.ts';
import { diffInFocus } from './focus.ts';
import { setUp } from './setup.ts';
import { baseChain, type StartPoint, startPointFor } from './start-point.ts';
import { mayRunCommands, settingsFor } from './strangers.ts';
import type { TaskRun } from './task-run.ts';
import { readThreadContext } from './thread-context.ts';
import type { Warmer } from './warmer.ts';

/** Where the agent is to work, and what its prompt is made from. */
export interface Prepared {
  directory: string;
  /** The top of the checkout that `directory` is a worktree of, if it is one. */
  checkout?: string;
  /** The task whose work or answer this one follows on from. */
  predecessor?: Task;
  diff?: string;
  /** The files whose conflicts the task is to resolve. */
  conflicts?: string[];
  candidates?: string[];
  /** What the agent should know if its work may become a commit. */
  delivery?: string;
  threadContext?: ThreadContext;
  /** Notes what has changed in the git settings and hooks that the lane shares with the checkout. Call it when the agent ends. */
  reviewGitSettings?(): Promise<void>;
}

export interface PrepareDeps {
  checkpoints: Checkpoints;
  pool: Pool;
  warmer: Pick<Warmer, 'follow'>;
  desk: Pick<Desk, 'takeEdits'>;
}

/** Gets a lane ready for a task, and reads its thread meanwhile. Without git, the task works in the workspace itself. */
export async function prepareTask(deps: PrepareDeps, run: TaskRun): Promise<Prepared> {
  const ms = run.config.limits.setupTimeout;
  const late = new TaskAbort('setup_failed', `it took longer than ${duration(ms)}`);
  return withDeadline({ ms, late, outer: run.signal }, async (signal) => {
    const reading = readThreadContext(run, run.threadReader, signal);
    // The reading is awaited below. This catch only prevents an unhandled rejection if the lane fails first.
    reading.catch(() => {});
    return { ...(await prepareLane(deps, run, signal)), threadContext: await reading };
  }).catch((error) => {
    throw error instanceof TaskAbort ? error : new TaskAbort('setup_failed', messageOf(error));
  });
}

async function prepareLane(
  { checkpoints, pool, warmer, desk }: PrepareDeps,
  run: TaskRun,
  signal: AbortSignal,
): Promise<Prepared> {
  const { task, lanes, workspaces } = run;
  const { repo, ref, settings } = await unlessAborted(workspaces.confirm(task.workspace), signal);
  if (!repo) {
    await run.apply(enterLane(undefined));
    return { directory: ref.path, predecessor: (await baseChain(task, run.ledger))[0] };
  }

  await unlessAborted(desk.takeEdits(run.thread, task), signal);
  const context = lanes.context(repo);
  const { git } = context;
  const takeCheckpoint = () => unlessAborted(checkpoints.take(run, repo, settings.base), signal);
  const starting = reachableStartPoint(run, { git, takeCheckpoint });
  const startCommit = starting.then(({ commit }) => commit);
  // The pool awaits this promise and reports its error. This catch only prevents an unhandled rejection.
  startCommit.catch(() => {});
  // The copying comes later, but its pass over the checkout need not wait for the lane.
  const roots = ignoredRoots(lanes.context(repo, signal).git);
  roots.catch(() => {});
  const waitsFor = async ({ command, start }: PlannedSetup): Promise<boolean> => {
    const { checkpoint, commit } = await starting;
    const isOwn = command === settings.setup && mayRunCommands(run, checkpoint);
    if (!isOwn || !(await isSetupCurrent(context, { start, changes: [] }, commit))) return false;
    run.setDoing('setup');
    return true;
  };
  const lane = await pool.enter(task, repo, startCommit, { signal, waitsFor });
  const { notes, commit, predecessor, conflicts, ...start } = await starting;
  if (lane.rescued) notes.push({ code: 'rescued', detail: lane.rescued });
  if (lane.setAside) notes.push({ code: 'set_aside', detail: lane.setAside });
  const edited = start.ancestors[0]?.task === predecessor?.id ? predecessor?.byHand?.files : undefined;
  await run.note([...notes, ...noteOn('starts_with_hand_edits', edited ?? [])]);
  const before = await sharedSettings(context);
  // Set-up comes before `enterLane`, so that what a failed one wrote is never collected as the task's work.
  const allowed = await settingsFor(run, start.checkpoint, settings);
  const toSetUp = { ...allowed, local: { ...allowed.local, roots } };
  await setUp(run, { context: lanes.context(repo, signal), settings: toSetUp, lane, start: commit }, signal);

  await recordBaseline(lanes.context(repo, signal), lane.top, task.id);
  const origin = { ...start, worktree: lane.top };
  const diff = await diffInFocus(run, git, origin, signal);
  const candidates = await candidatesToJudge(run, git);
  await run.apply(enterLane(origin), diff === '' ? [{ code: 'empty_diff' }] : []);
  warmer.follow(run.task, repo, settings.setup);
  const reviewGitSettings = async (): Promise<void> => {
    // Settings that git cannot read must not keep the task's changes from being collected.
    const changed = await reviewSharedSettings(context, before).catch(() => ['config']);
    const hooks = await hooksMentioning(context, lane.top);
    await run.note([...noteOn('git_settings_changed', changed), ...noteOn('points_into_lane', hooks)]);
  };
  const forPrompt = { predecessor, conflicts, diff, candidates, delivery: deliveryPrompt(run, origin) };
  return { directory: lane.directory, checkout: repo.top, ...forPrompt, reviewGitSettings };
}

/** A new clone lacks the thread's earlier changes. The task then starts from the checkout, and says so. */
async function reachableStartPoint(run: TaskRun, source: Parameters<typeof startPointFor>[1]): Promise<StartPoint> {
  const start = await startPointFor(run, source);
  const { predecessor } = start;
  const isFollowUp = predecessor && hasArtifact(predecessor) && predecessor.artifact.commit === start.commit;
  if (!isFollowUp || (await commitOf(source.git, start.commit))) return start;
  const { checkpoint, notes } = await source.takeCheckpoint();
  const branch = start.branch && (await currentBranch(source.git));
  const elsewhere = { code: 'earlier_work_elsewhere', detail: await run.workspaces.whereIs(predecessor) } as const;
  return { checkpoint, ancestors: [], branch, commit: checkpoint.commit, notes: [...notes, elsewhere] };
}
