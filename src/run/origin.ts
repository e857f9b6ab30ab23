import type { Repository } from '../git/repository.ts';
import type { Artifact } from '../model/artifact.ts';
import type { Note } from '../model/note.ts';
import type { Origin, Task } from '../model/task.ts';
import type { WorkspaceSettings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { unlessAborted } from '../util/timers.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { RunContext } from './context.ts';
import { conflictFor } from './resolution.ts';

export interface Start extends Omit<Origin, 'worktree'> {
  /** What the lane is to hold. */
  commit: string;
  notes: Note[];
  predecessor?: Task;
  /** The files that it is to resolve. */
  conflicts?: string[];
}

/** Turns the base that admission chose into a commit. */
export async function startFor(
  context: RunContext,
  { repo, settings, checkpoints }: { repo: Repository; settings: WorkspaceSettings; checkpoints: Checkpoints },
  signal: AbortSignal,
): Promise<Start> {
  const { task, parts } = context;
  const line = await lineOf(task, parts.ledger);
  const source = line.find(({ artifact }) => artifact && artifact.state !== 'discarded');
  const fresh = (): Promise<Pick<Start, 'checkpoint' | 'notes'>> =>
    unlessAborted(checkpoints.for(task, repo, settings.base), signal);
  if (task.brief.resolves && !source) return { ...(await conflictFor(context, repo, fresh)), ancestors: [] };
  const start = continuing(source) ?? { ...(await fresh()), ancestors: [] };
  return { ...start, commit: startOf(start), predecessor: source ?? line[0] };
}

export async function predecessorOf({ task, parts }: RunContext): Promise<Task | undefined> {
  return (await lineOf(task, parts.ledger))[0];
}

/** A retry that succeeds without changing more has found the partial work complete, and offers it as its own. */
export async function completedWork(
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

export function startOf({ ancestors, checkpoint }: Omit<Origin, 'worktree'>): string {
  return ancestors[0]?.commit ?? checkpoint.commit;
}
