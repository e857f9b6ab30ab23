import type { Repository } from '../git/repository.ts';
import type { Integration } from '../lanes/lanes.ts';
import type { IntegrationFailure, Intent } from '../model/artifact.ts';
import type { Task } from '../model/task.ts';
import type { RunnerParts } from '../run/context.ts';
import { messageOf } from '../util/strings.ts';
import { BranchPublisher, type CourierParts } from './publish/branch-publisher.ts';
import { checkStaleness } from './staleness.ts';
import { mergeBaseOf } from './supersede.ts';

export type CarrierParts = CourierParts & Pick<RunnerParts, 'lanes' | 'workspaces'>;

/** Does what an intent says. Resolves with the reason if nothing changed, and never rejects. */
export async function executeIntent(
  parts: CarrierParts,
  task: Task,
  intent: Intent,
): Promise<IntegrationFailure | undefined> {
  try {
    const repo = await parts.workspaces.repository(task.workspace);
    return await (intent.action === 'undo' ? undo : integrate)(parts, task, intent, repo);
  } catch (error) {
    return recoverIntent(parts, task, intent, error);
  }
}

/** After an error or a crash, only git and the journal know whether it was done. */
export async function recoverIntent(
  { lanes, deliveries, workspaces }: CarrierParts,
  { workspace, artifact }: Task,
  { id, action, as = 'apply' }: Intent,
  error?: unknown,
): Promise<IntegrationFailure | undefined> {
  const notDone = (files: string[]): IntegrationFailure =>
    error ? { code: 'error', files, detail: messageOf(error) } : { code: 'interrupted', files };
  const delivery = artifact?.delivery;
  try {
    const repo = await workspaces.repository(workspace);
    if (action === 'undo' ? !delivery : as === 'apply') {
      const { applied, leftAlone } = await lanes.recover(repo, id);
      return applied ? undefined : notDone(leftAlone);
    }
    if (!delivery || (action === 'integrate' && delivery.as !== as)) return notDone([]);
    const tip = await deliveries.commitOf(repo, `refs/heads/${delivery.branch}`);
    const isDone = action === 'undo' ? !tip : as === 'pr' ? delivery.url : tip === delivery.commit;
    return isDone ? undefined : notDone([]);
  } catch (unread) {
    return { code: 'error', files: [], detail: messageOf(error ?? unread) };
  }
}

async function integrate(
  parts: CarrierParts,
  task: Task,
  { id, as = 'apply' }: Intent,
  repo: Repository,
): Promise<IntegrationFailure | undefined> {
  if (as !== 'apply') {
    await parts.lanes.restoreLfs(repo);
    return new BranchPublisher(parts, task, repo).deliver(as);
  }
  await checkStaleness(parts, task);
  const base = await mergeBaseOf(parts.ledger, task);
  return integrationFailureOf(await parts.lanes.integrate(repo, { id, base, artifact: task.artifact?.commit ?? '' }));
}

async function undo(
  { lanes, deliveries }: CarrierParts,
  task: Task,
  { id }: Intent,
  repo: Repository,
): Promise<IntegrationFailure | undefined> {
  const { delivery, integration = '' } = task.artifact ?? {};
  if (!delivery) return integrationFailureOf(await lanes.undo(repo, { id, integration }));
  const isGone = await deliveries.deleteBranch(repo, delivery.branch, delivery.commit);
  return isGone ? undefined : { code: 'branch_moved', files: [], detail: delivery.branch };
}

export function integrationFailureOf(integration: Integration): IntegrationFailure | undefined {
  if (integration.outcome === 'applied') return undefined;
  return { code: integration.outcome === 'conflict' ? 'conflict' : integration.reason, files: integration.files };
}
