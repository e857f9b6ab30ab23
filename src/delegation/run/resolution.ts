import type { Repository } from '../../lanes/lanes.ts';
import { Halt } from '../halt.ts';
import { mergeBaseOf } from '../succession.ts';
import type { RunContext } from './context.ts';

/** What a task that resolves a conflict starts from: the other task's change, merged into its own checkpoint. */
export async function conflictOn(
  { task, parts }: RunContext,
  repo: Repository,
  checkpoint: string,
): Promise<{ commit: string; conflicts: string[] }> {
  const other = (await parts.ledger.findTask(task.brief.resolves ?? ''))?.task;
  if (!other?.artifact) throw new Halt('setup_failed', `${task.brief.resolves} no longer has changes to resolve`);
  const change = { base: await mergeBaseOf(parts.ledger, other), artifact: other.artifact.commit };
  return parts.deliveries.conflicted(repo, change, checkpoint);
}

/** A harness may say that it is done, and have left markers all the same. */
export async function checkResolution(context: RunContext): Promise<void> {
  const { brief, origin, artifact, workspace } = context.task;
  if (!brief.resolves || !origin || !artifact) return;
  const { deliveries, workspaces } = context.parts;
  const files = await deliveries.markersIn(
    await workspaces.repository(workspace),
    origin.checkpoint.commit,
    artifact.commit,
  );
  if (files.length > 0) await context.record({}, [{ code: 'conflict_remains', detail: files.slice(0, 5).join(', ') }]);
}
