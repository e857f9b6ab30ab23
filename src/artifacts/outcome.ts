import { currentBranch } from '../git/branches.ts';
import { changes } from '../git/diff.ts';
import { filesLacking } from '../git/merge.ts';
import { writtenBy } from '../lanes/integrate/integrate.ts';
import type { Context } from '../lanes/lanes.ts';
import type { IntegrationFailure, Intent, Outcome } from '../model/artifact.ts';
import type { TaskWithArtifact } from '../model/task.ts';

/**
 * How an Integrate or an Undo of the checkout ended, read from its journal and from git. It never rejects, since an
 * operation that wrote must be recorded as done even if the details cannot be read.
 */
export async function checkoutOutcome(
  context: Context,
  task: TaskWithArtifact,
  intent: Intent,
  failure?: IntegrationFailure,
): Promise<Outcome> {
  const [outcome, branch] = await Promise.all([
    failure ? { failure } : readWritten(context, task, intent).catch(() => ({})),
    task.origin.branch && currentBranch(context.git).catch(() => undefined),
  ]);
  return branch === task.origin.branch ? outcome : { ...outcome, branch };
}

/** An operation that wrote nothing counts as failed, so that the artifact keeps its state and its button. */
async function readWritten(context: Context, task: TaskWithArtifact, { id, action }: Intent): Promise<Outcome> {
  const { paths, before, after } = await writtenBy(context, id);
  if (action === 'undo' && paths.length === 0) return { failure: { code: 'not_there', files: [] } };
  const missing = await (action === 'undo' ? notUndone(context, task, paths) : notIntegrated(context, task, after));
  if (paths.length === 0) return { failure: { code: 'already_there', files: missing } };
  return { written: await changes(context.git, before, after), missing };
}

/** Integrate skips the work of ancestors that are integrated, and the user may have taken some of that out by hand. */
async function notIntegrated(
  { git }: Context,
  { origin, artifact }: TaskWithArtifact,
  after: string,
): Promise<string[]> {
  if (origin.ancestors.length === 0) return [];
  return filesLacking(git, { base: origin.checkpoint.commit, artifact: artifact.commit }, after);
}

async function notUndone(context: Context, { artifact }: TaskWithArtifact, undone: string[]): Promise<string[]> {
  if (!artifact.integration) return [];
  const { paths } = await writtenBy(context, artifact.integration);
  const written = new Set(undone);
  return paths.filter((path) => !written.has(path));
}
