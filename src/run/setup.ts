import type { Repository } from '../git/repository.ts';
import type { PreparedLane } from '../lanes/lanes.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import { byName, type WorkspaceSettings } from '../settings/config.ts';
import { duration } from '../util/format.ts';
import { tail } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import type { RunContext } from './context.ts';
import { runShell, type ShellResult } from './shell.ts';

/** What a row has room for. The end of the output is what says why. */
const DETAIL_CHARS = 400;

interface Site {
  repo: Repository;
  settings: WorkspaceSettings;
  lane: PreparedLane;
  start: string;
}

/** Makes a lane ready to build in: submodules, then `copy`, then `setup` unless the last one still holds. */
export async function setUp(context: RunContext, site: Site, signal: AbortSignal): Promise<void> {
  const { repo, settings, lane, start } = site;
  const { task, parts } = context;
  const { copy, setup: command } = settings;
  const furnished = await parts.lanes.provision(repo, lane.top, { start, copy, setup: command }, signal);
  const notes = [...noteOn('not_copied', furnished.notCopied), ...noteOn('submodule_empty', furnished.emptySubmodules)];
  // Now, since a missing file may be why set-up fails.
  if (notes.length > 0) await context.record({}, notes);
  if (command === undefined || !furnished.needsSetup) return;

  parts.monitor.enter(task.id, 'setup');
  const { end, output } = await runShell(context, { label: 'setup', command, directory: lane.directory }, signal);
  if (end === 'passed') return parts.lanes.recordSetup(repo, lane.top, command, start, signal);
  // Whatever is thrown after a deadline, its reason is what gets reported, so the output has to go into that.
  const late = signal.reason instanceof TaskAbort ? signal.reason.problem : undefined;
  if (late?.code === 'setup_failed' && output) {
    const why = `${late.detail}\n`;
    late.detail = `${why}${tail(output, DETAIL_CHARS - why.length)}`;
  }
  signal.throwIfAborted();
  // If this fails, the lane's next task saves the same files and says so.
  await parts.lanes.saveLeftovers(repo, lane.top, task.id, signal).catch(() => {});
  throw new TaskAbort('setup_failed', tail(output || `${context.mask(command)} printed nothing`, DETAIL_CHARS));
}

/**
 * Installs what a task has added to the dependencies, which its harness may not have been allowed to. There is a result
 * only if that did not pass.
 */
export async function setUpAgain(context: RunContext, directory: string): Promise<ShellResult | undefined> {
  const { task, parts, signal: outer } = context;
  const { origin, artifact, workspace } = task;
  const command = byName(parts.config.workspaces, workspace.name)?.setup;
  if (command === undefined || !origin || !artifact) return undefined;
  const ms = parts.config.limits.setupTimeout;
  const slow = `took longer than ${duration(ms)}`;
  return withDeadline({ ms, late: new Error(`set-up ${slow}`), outer }, async (signal) => {
    const repo = await unlessAborted(parts.workspaces.repository(workspace), signal);
    const site = [repo, origin.worktree, artifact.commit, signal] as const;
    if (!(await parts.lanes.needsSetup(...site))) return undefined;
    parts.monitor.enter(task.id, 'setup');
    await parts.lanes.revertSetup(...site);
    const { end, output } = await runShell(context, { label: 'setup', command, directory }, signal);
    if (end !== 'passed') {
      const how = end === 'failed' ? 'did not pass' : outer.aborted ? 'was stopped' : slow;
      return { end, output: `Not run: the dependencies changed, and ${context.mask(command)} ${how}.\n${output}` };
    }
    const notes = noteOn('setup_rewrote', await parts.lanes.rewrittenManifests(...site));
    if (notes.length > 0) await context.record({}, notes);
    return undefined;
  });
}

function noteOn(code: Note['code'], paths: readonly string[]): Note[] {
  return paths.length > 0 ? [{ code, detail: paths.slice(0, 5).join(', ') }] : [];
}
