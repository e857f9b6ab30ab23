import { realpath } from 'node:fs/promises';
import type { Context } from '../lanes/lanes.ts';
import { provision, recordSetup } from '../lanes/setup/provision.ts';
import { needsSetup, revertSetup, rewrittenManifests } from '../lanes/setup/rerun.ts';
import { saveLeftovers } from '../lanes/worktree/collect.ts';
import { repointHooks } from '../lanes/worktree/git-settings.ts';
import type { PreparedLane } from '../lanes/worktree/prepare.ts';
import { TaskAbort } from '../model/failure.ts';
import { noteOn } from '../model/note.ts';
import { workspaceOf } from '../settings/config.ts';
import { duration } from '../util/format.ts';
import { tail } from '../util/strings.ts';
import { runShell, type ShellResult } from './shell.ts';
import type { LaneSettings } from './strangers.ts';
import type { TaskRun } from './task-run.ts';

/** How much of a failed set-up's output a row shows. It is taken from the end, where the cause usually is. */
const DETAIL_CHARS = 400;

interface Target {
  context: Context;
  settings: LaneSettings;
  lane: PreparedLane;
  start: string;
}

/** Makes a lane ready to build in: submodules, then `copy`, then `setup` unless the last one still holds. */
export async function setUp(run: TaskRun, target: Target, signal: AbortSignal): Promise<void> {
  const { context, settings, lane, start } = target;
  const { copy, local, setup: command } = settings;
  run.place = { lane: await realpath(lane.top), checkout: context.repo.top };
  const provisioned = await provision(context, lane.top, { start, copy, local, setup: command });
  const notes = [
    ...noteOn('not_copied', provisioned.notCopied),
    ...noteOn('submodule_empty', provisioned.emptySubmodules),
  ];
  // These are noted before set-up runs, since a missing file may be why it fails.
  await run.note(notes);
  if (command === undefined || !provisioned.needsSetup) return;

  run.setDoing('setup');
  const { end, output } = await runSetup(run, context, { top: lane.top, directory: lane.directory, command }, signal);
  if (end === 'passed') return recordSetup(context, lane.top, command, start);
  // After a deadline `withDeadline` reports the signal's reason whatever is thrown, so the output is added to that reason.
  const late = signal.reason instanceof TaskAbort ? signal.reason.failure : undefined;
  if (late?.code === 'setup_failed' && output) {
    const why = `${late.detail}\n`;
    late.detail = `${why}${tail(output, DETAIL_CHARS - why.length)}`;
  }
  signal.throwIfAborted();
  // If this fails, the lane's next task saves the same files and says so.
  await saveLeftovers(context, lane.top, run.task.id).catch(() => {});
  throw new TaskAbort('setup_failed', tail(output || `${run.config.mask(command)} printed nothing`, DETAIL_CHARS));
}

/**
 * Runs `setup` again before verify if the task changed the dependencies, since its harness may not have been allowed to
 * install them. It resolves with a result only if that set-up did not pass.
 */
export async function setUpAgain(run: TaskRun, directory: string): Promise<ShellResult | undefined> {
  const { task, config, signal: outer } = run;
  const { origin, artifact, workspace } = task;
  const command = workspaceOf(config, workspace)?.setup;
  if (command === undefined || !origin || !artifact) return undefined;
  const slow = `took longer than ${duration(config.limits.setupTimeout)}`;
  return run.withRepository({ what: 'set-up', outer }, async (context, signal) => {
    if (!(await needsSetup(context, origin.worktree, artifact.commit))) return undefined;
    run.setDoing('setup');
    await revertSetup(context, origin.worktree, artifact.commit);
    const { end, output } = await runSetup(run, context, { top: origin.worktree, directory, command }, signal);
    if (end !== 'passed') {
      const how = end === 'failed' ? 'did not pass' : outer.aborted ? 'was stopped' : slow;
      return { end, output: `Not run: the dependencies changed, and ${run.config.mask(command)} ${how}.\n${output}` };
    }
    await run.note(noteOn('setup_rewrote', await rewrittenManifests(context, origin.worktree, artifact.commit)));
    // Saved now, so that `undoCheck` does not take what set-up wrote for the check's.
    await saveLeftovers(context, origin.worktree, task.id);
    return undefined;
  });
}

/** However a set-up ends, it may already have installed hooks that would run the lane's files for the user's commits. */
function runSetup(
  run: TaskRun,
  context: Context,
  { top, directory, command }: { top: string; directory: string; command: string },
  signal: AbortSignal,
): Promise<ShellResult> {
  return runShell(run, { purpose: 'setup', command, directory }, signal).finally(() => repointHooks(context, top));
}
