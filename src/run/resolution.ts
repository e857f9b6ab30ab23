import { mergeBaseOf } from '../artifacts/supersede.ts';
import type { Repository } from '../git/repository.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Checkpoint } from '../model/task.ts';
import type { RunContext } from './context.ts';

interface Ground {
  checkpoint: Checkpoint;
  notes: Note[];
}

/** What a task that resolves a conflict starts from: the other task's change, merged into what it conflicted with. */
export async function conflictFor(
  { task, parts }: RunContext,
  repo: Repository,
  fresh: () => Promise<Ground>,
): Promise<Ground & { commit: string; conflicts: string[] }> {
  const other = (await parts.ledger.findTask(task.brief.resolves ?? ''))?.task;
  if (!other?.artifact || !other.origin)
    throw new TaskAbort('setup_failed', `${task.brief.resolves} no longer has changes to resolve`);
  const onto = other.artifact.decisions.at(-1)?.obstacle?.onto;
  const ground = onto ? { checkpoint: { commit: onto, head: onto }, notes: [] } : await fresh();
  const base = onto ? other.origin.checkpoint.commit : await mergeBaseOf(parts.ledger, other);
  const change = { base, artifact: other.artifact.commit };
  return { ...ground, ...(await parts.deliveries.conflicted(repo, change, ground.checkpoint.commit)) };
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
