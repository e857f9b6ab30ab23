import type { Artifact } from '../../model/artifact.ts';
import { span } from '../../model/format.ts';
import type { Note, Origin, Task } from '../../model/task.ts';
import { messageOf } from '../../model/text.ts';
import { unlessAborted, withDeadline } from '../../model/waiting.ts';
import type { Ledger } from '../../store/ledger.ts';
import { Halt } from '../halt.ts';
import type { Background } from './background.ts';
import { type Checkpoints, notesOf } from './checkpoints.ts';
import type { RunContext } from './context.ts';
import { diffInFocus } from './focus.ts';

export interface Ready {
  directory: string;
  checkout?: string;
  predecessor?: Task;
  diff?: string;
  background?: Background;
}

/** Gets a task's directory ready. Without git that is the workspace itself. */
export async function enterLane(context: RunContext, checkpoints: Checkpoints, signal: AbortSignal): Promise<Ready> {
  const { task, parts } = context;
  const { repo, place, settings } = await unlessAborted(parts.workspaces.confirm(task.workspace), signal);
  const line = await lineOf(task, parts.ledger);
  if (!repo) return { directory: place.path, predecessor: line[0] };

  const source = line.find(({ artifact }) => artifact && artifact.state !== 'discarded');
  const { notes, ...start } = continuing(source) ?? {
    ...(await unlessAborted(checkpoints.for(task, repo, settings.base), signal)),
    ancestors: [],
  };
  const lane = await parts.lanes.prepare(repo, task.lane, startOf(start), signal);
  if (lane.rescued) notes.push({ code: 'rescued', detail: lane.rescued });
  if (lane.setAside) notes.push({ code: 'set_aside', detail: lane.setAside });

  const origin = { ...start, worktree: lane.top };
  const diff = await diffInFocus(context, repo, origin, signal);
  if (diff === '') notes.push({ code: 'empty_diff' });
  await context.record({ origin }, notes);
  return { directory: lane.directory, checkout: repo.top, predecessor: source ?? line[0], diff };
}

/** Saves what a task changed, however it ended. It takes no signal, because a cancel must not cost the work. */
export async function collect(context: RunContext): Promise<void> {
  const { task, parts } = context;
  const { origin } = task;
  if (!origin || task.artifact) return;
  parts.monitor.enter(task.id, 'collecting');
  const ms = parts.config.limits.setupTimeout;
  const request = { id: task.id, start: startOf(origin), base: origin.checkpoint.commit };
  const collected = await withDeadline({ ms, late: new Error(`it took longer than ${span(ms)}`) }, async (signal) => {
    const repo = await unlessAborted(parts.workspaces.repository(task.workspace), signal);
    return parts.lanes.collect(repo, origin.worktree, request, signal);
  }).catch((error) => {
    throw new Halt('collect_failed', messageOf(error));
  });

  const notes = notesOf(collected.warnings);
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
    await parts.lanes.sweep(repo, origin.worktree, id, signal);
  }).catch((error) => parts.log.debug({ task: id, error: messageOf(error) }, 'could not save what verify left'));
}

/** A retry that succeeds without changing more has found the partial work complete, and offers it as its own. */
async function completedWork(
  task: Task,
  ledger: Ledger,
): Promise<Pick<Artifact, 'commit' | 'tree' | 'files'> | undefined> {
  const start = task.origin?.ancestors[0];
  if (task.answer === undefined || task.problem || !task.retryOf || start?.group !== task.group) return undefined;
  const partial = (await ledger.findTask(start.task))?.task.artifact;
  return partial?.state === 'pending'
    ? { commit: partial.commit, tree: partial.tree, files: partial.files }
    : undefined;
}

/** The task's base, that task's base, and so on, as far as the first that has work to build on. */
async function lineOf(task: Task, ledger: Ledger): Promise<Task[]> {
  const base = task.base && (await ledger.findTask(task.base.task))?.task;
  if (!base) return [];
  return base.artifact && base.artifact.state !== 'discarded' ? [base] : [base, ...(await lineOf(base, ledger))];
}

function continuing(source: Task | undefined): (Omit<Origin, 'worktree'> & { notes: Note[] }) | undefined {
  if (!source?.origin || !source.artifact) return undefined;
  const nearest = { task: source.id, group: source.group, commit: source.artifact.commit };
  return { checkpoint: source.origin.checkpoint, ancestors: [nearest, ...source.origin.ancestors], notes: [] };
}

function startOf({ ancestors, checkpoint }: Omit<Origin, 'worktree'>): string {
  return ancestors[0]?.commit ?? checkpoint.commit;
}
