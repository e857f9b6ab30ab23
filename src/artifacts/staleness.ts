import type { Workspaces } from '../lanes/workspaces.ts';
import { differsFrom } from '../lanes/worktree/checkpoint.ts';
import type { Task } from '../model/task.ts';
import type { Ledger } from '../store/ledger.ts';
import { markVerificationStale } from '../store/transitions.ts';

/** Marks a task's verification as stale if the checkout has changed since the task started. It never rejects. */
export async function checkStaleness(
  { ledger, workspaces }: { ledger: Ledger; workspaces: Workspaces },
  { id, origin, workspace, artifact, verification }: Task,
  signal?: AbortSignal,
): Promise<void> {
  const ran = verification?.result === 'passed' || verification?.result === 'failed';
  if (!ran || verification.stale || !origin || origin.checkpoint.destination || !artifact) return;
  try {
    const starts = [origin.checkpoint, ...origin.ancestors].map(({ commit }) => commit);
    const isStale = await differsFrom(await workspaces.context(workspace, signal), starts);
    if (isStale) await ledger.apply(id, markVerificationStale());
  } catch {
    // The mark is only a caution. Whatever is wrong with the workspace is reported by the next step that needs it.
  }
}
