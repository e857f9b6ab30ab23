import { deleteBranch, moveBranch } from '../git/branches.ts';
import { commitOf } from '../git/commits.ts';
import { type Integration, integrate, recover, undo } from '../lanes/integrate/integrate.ts';
import type { Context } from '../lanes/lanes.ts';
import { restoreLfs } from '../lanes/lfs.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import type { IntegrationFailure, Intent, Outcome } from '../model/artifact.ts';
import type { TaskWithArtifact } from '../model/task.ts';
import { messageOf } from '../util/strings.ts';
import { checkoutOutcome } from './outcome.ts';
import { type PublishDeps, publish } from './publish/publish.ts';
import { checkStaleness } from './staleness.ts';
import { mergeBaseOf } from './supersede.ts';

export interface IntentDeps extends PublishDeps {
  workspaces: Workspaces;
  ticket?: Context['ticket'];
}

/** Carries out an Integrate or an Undo, on the checkout or on a branch. */
export async function executeIntent(deps: IntentDeps, task: TaskWithArtifact, intent: Intent): Promise<Outcome> {
  try {
    return await (intent.action === 'undo' ? executeUndo : executeIntegrate)(deps, task, intent);
  } catch (error) {
    return recoverIntent(deps, task, intent, error);
  }
}

/** Finds out from git and the journal whether an intent was carried out before an error or a crash. */
export async function recoverIntent(
  deps: IntentDeps,
  task: TaskWithArtifact,
  intent: Intent,
  error?: unknown,
): Promise<Outcome> {
  const { id, action, as = 'apply' } = intent;
  const { delivery } = task.artifact;
  const notDone = (files: string[]): Outcome => ({
    failure: error ? { code: 'error', files, detail: messageOf(error) } : { code: 'interrupted', files },
  });
  try {
    const context = await contextFor(deps, task);
    if (action === 'undo' ? !delivery : as === 'apply') {
      const { applied, leftAlone } = await recover(context, id);
      return applied ? await checkoutOutcome(context, task, intent) : notDone(leftAlone);
    }
    if (!delivery || (action === 'integrate' && delivery.as !== as)) return notDone([]);
    const tip = await commitOf(context.git, `refs/heads/${delivery.branch}`);
    const isDone = action === 'undo' ? tip === delivery.parent : as === 'pr' ? delivery.url : tip === delivery.commit;
    return isDone ? {} : notDone([]);
  } catch (unread) {
    return { failure: { code: 'error', files: [], detail: messageOf(error ?? unread) } };
  }
}

async function executeIntegrate(deps: IntentDeps, task: TaskWithArtifact, intent: Intent): Promise<Outcome> {
  const { id, as = 'apply' } = intent;
  const context = await contextFor(deps, task);
  if (as !== 'apply') {
    await restoreLfs(context);
    return { failure: await publish(deps, context.repo, task, as) };
  }
  await checkStaleness(deps, task);
  const base = await mergeBaseOf(deps.ledger, task);
  const integration = await integrate(context, { id, base, artifact: task.artifact.commit });
  return checkoutOutcome(context, task, intent, integrationFailureOf(integration));
}

async function executeUndo(deps: IntentDeps, task: TaskWithArtifact, intent: Intent): Promise<Outcome> {
  const context = await contextFor(deps, task);
  const { delivery, integration } = task.artifact;
  if (delivery) {
    const { branch, commit, parent } = delivery;
    const isGone = await (parent
      ? moveBranch(context.git, branch, commit, parent)
      : deleteBranch(context.git, branch, commit));
    return isGone ? {} : { failure: { code: 'branch_moved', files: [], detail: branch } };
  }
  if (!integration) throw new Error('no integration is on record');
  return checkoutOutcome(context, task, intent, integrationFailureOf(await undo(context, intent.id, integration)));
}

/** A delivered branch outlives its artifact's commit, so its repository is looked for by the path alone. */
async function contextFor({ workspaces, ticket }: IntentDeps, task: TaskWithArtifact): Promise<Context> {
  const context = await (task.artifact.delivery ? workspaces.context(task.workspace) : workspaces.contextOf(task));
  return { ...context, ticket };
}

export function integrationFailureOf(integration: Integration): IntegrationFailure | undefined {
  if (integration.outcome === 'applied') return undefined;
  return { code: integration.outcome === 'conflict' ? 'conflict' : integration.reason, files: integration.files };
}
