import type { Task } from '../model/task.ts';
import type { RunnerParts } from '../run/context.ts';

/** Records it if the checkout is no longer what the task's verify ran on top of. It is only a caution, so it never rejects. */
export async function checkStaleness(
  { ledger, deliveries, workspaces }: Pick<RunnerParts, 'ledger' | 'deliveries' | 'workspaces'>,
  { id, origin, workspace, artifact, verification }: Task,
  signal?: AbortSignal,
): Promise<void> {
  const ran = verification?.result === 'passed' || verification?.result === 'failed';
  if (!ran || verification.stale || !origin || !artifact) return;
  try {
    const starts = [origin.checkpoint, ...origin.ancestors].map(({ commit }) => commit);
    if (!(await deliveries.differsFrom(await workspaces.repository(workspace), starts, signal))) return;
    await ledger.exclusive(() =>
      ledger.amend(id, 'report', (task) => ({ ...task, verification: { ...verification, stale: true } })),
    );
  } catch {
    // Whatever is wrong with the workspace is told by the next thing that needs it.
  }
}
