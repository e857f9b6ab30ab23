import { TaskAbort } from '../model/failure.ts';
import type { Task } from '../model/task.ts';
import type { ThreadContext } from '../ports/thread-context.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { type Checkpoints, notesOf } from './checkpoints.ts';
import type { RunContext } from './context.ts';
import { diffInFocus } from './focus.ts';
import { completedWork, predecessorOf, startFor, startOf } from './origin.ts';
import { setUp } from './setup.ts';

export interface Ready {
  directory: string;
  checkout?: string;
  predecessor?: Task;
  diff?: string;
  conflicts?: string[];
  background?: ThreadContext;
}

/** Gets a task's directory ready. Without git that is the workspace itself. */
export async function enterLane(context: RunContext, checkpoints: Checkpoints, signal: AbortSignal): Promise<Ready> {
  const { task, parts } = context;
  const { repo, place, settings } = await unlessAborted(parts.workspaces.confirm(task.workspace), signal);
  if (!repo) return { directory: place.path, predecessor: await predecessorOf(context) };

  const starting = startFor(context, { repo, settings, checkpoints }, signal);
  const wanted = starting.then(({ commit }) => commit);
  // If it fails before the pool looks, the failure is met there.
  wanted.catch(() => {});
  const lane = await parts.workspaces.pool.enter(task, repo, wanted, signal);
  const { notes, commit, predecessor, conflicts, ...start } = await starting;
  if (lane.rescued) notes.push({ code: 'rescued', detail: lane.rescued });
  if (lane.setAside) notes.push({ code: 'set_aside', detail: lane.setAside });
  if (notes.length > 0) await context.record({}, notes);
  // Before the origin is on record, so that what a failed set-up wrote is never collected as the task's work.
  await setUp(context, { repo, settings, lane, start: commit }, signal);

  const origin = { ...start, worktree: lane.top };
  const diff = await diffInFocus(context, repo, origin, signal);
  await context.record({ origin }, diff === '' ? [{ code: 'empty_diff' }] : []);
  return { directory: lane.directory, checkout: repo.top, predecessor, conflicts, diff };
}

/** Saves what a task changed, however it ended. It takes no signal, because a cancel must not cost the work. */
export async function collect(context: RunContext): Promise<void> {
  const { task, parts } = context;
  const { origin } = task;
  if (!origin || task.artifact) return;
  parts.monitor.enter(task.id, 'collecting');
  const ms = parts.config.limits.setupTimeout;
  const request = { id: task.id, start: startOf(origin), base: origin.checkpoint.commit };
  const collected = await withDeadline(
    { ms, late: new Error(`it took longer than ${duration(ms)}`) },
    async (signal) => {
      const repo = await unlessAborted(parts.workspaces.repository(task.workspace), signal);
      return parts.lanes.collect(repo, origin.worktree, request, signal);
    },
  ).catch((error) => {
    throw new TaskAbort('collect_failed', messageOf(error));
  });

  const notes = notesOf(collected.warnings);
  if (collected.movesTo) notes.push({ code: 'kept_aside', detail: collected.movesTo });
  if (task.brief.permission === 'readonly') {
    return context.record({}, collected.artifact ? [...notes, { code: 'readonly_wrote' }] : notes);
  }
  const changes = collected.artifact ?? (await completedWork(task, parts.ledger));
  const artifact = changes && { ...changes, state: 'pending' as const, since: parts.ledger.stamp(), decisions: [] };
  await context.record({ artifact }, notes);
}

/** If this fails, the lane's next task saves the same files and says so. */
export async function sweep({ task, parts, signal: outer }: RunContext): Promise<void> {
  const { id, origin, workspace } = task;
  if (!origin) return;
  await withDeadline({ ms: parts.config.limits.setupTimeout, late: new Error('too slow'), outer }, async (signal) => {
    const repo = await unlessAborted(parts.workspaces.repository(workspace), signal);
    await parts.lanes.saveLeftovers(repo, origin.worktree, id, signal);
  }).catch((error) => parts.log.debug({ task: id, error: messageOf(error) }, 'could not save what verify left'));
}
