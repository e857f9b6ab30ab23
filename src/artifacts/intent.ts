import type { Repository } from '../git/repository.ts';
import type { Integration, Lanes } from '../lanes/lanes.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import type { IntegrationFailure, Intent } from '../model/artifact.ts';
import type { TaskWithArtifact } from '../model/task.ts';
import type { Ledger } from '../store/ledger.ts';
import { messageOf } from '../util/strings.ts';
import type { BranchPublisher } from './publish/branch-publisher.ts';
import { checkStaleness } from './staleness.ts';
import { mergeBaseOf } from './supersede.ts';

interface Deps {
  ledger: Ledger;
  lanes: Lanes;
  workspaces: Workspaces;
  publisher: BranchPublisher;
}

/** Carries out an Integrate or an Undo, on the checkout or on a branch. Both methods resolve with the failure, if any. */
export class Intents {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  async execute(task: TaskWithArtifact, intent: Intent): Promise<IntegrationFailure | undefined> {
    try {
      const repo = await this.#deps.workspaces.repository(task.workspace);
      return await (intent.action === 'undo' ? this.#undo(task, intent, repo) : this.#integrate(task, intent, repo));
    } catch (error) {
      return this.recover(task, intent, error);
    }
  }

  /** Finds out from git and the journal whether an intent was carried out before an error or a crash. */
  async recover(task: TaskWithArtifact, intent: Intent, error?: unknown): Promise<IntegrationFailure | undefined> {
    const { lanes, workspaces, publisher } = this.#deps;
    const { id, action, as = 'apply' } = intent;
    const { delivery } = task.artifact;
    const notDone = (files: string[]): IntegrationFailure =>
      error ? { code: 'error', files, detail: messageOf(error) } : { code: 'interrupted', files };
    try {
      const repo = await workspaces.repository(task.workspace);
      if (action === 'undo' ? !delivery : as === 'apply') {
        const { applied, leftAlone } = await lanes.recover(repo, id);
        return applied ? undefined : notDone(leftAlone);
      }
      if (!delivery || (action === 'integrate' && delivery.as !== as)) return notDone([]);
      const tip = await publisher.tipOf(repo, delivery);
      const isDone = action === 'undo' ? !tip : as === 'pr' ? delivery.url : tip === delivery.commit;
      return isDone ? undefined : notDone([]);
    } catch (unread) {
      return { code: 'error', files: [], detail: messageOf(error ?? unread) };
    }
  }

  async #integrate(
    task: TaskWithArtifact,
    { id, as = 'apply' }: Intent,
    repo: Repository,
  ): Promise<IntegrationFailure | undefined> {
    const { ledger, lanes, publisher } = this.#deps;
    if (as !== 'apply') {
      await lanes.restoreLfs(repo);
      return publisher.publish(repo, task, as);
    }
    await checkStaleness(this.#deps, task);
    const base = await mergeBaseOf(ledger, task);
    return integrationFailureOf(await lanes.integrate(repo, { id, base, artifact: task.artifact.commit }));
  }

  async #undo(
    { artifact }: TaskWithArtifact,
    { id }: Intent,
    repo: Repository,
  ): Promise<IntegrationFailure | undefined> {
    const { lanes, publisher } = this.#deps;
    const { delivery, integration } = artifact;
    if (delivery) return publisher.deleteBranch(repo, delivery);
    if (!integration) throw new Error('no integration is on record');
    return integrationFailureOf(await lanes.undo(repo, { id, integration }));
  }
}

export function integrationFailureOf(integration: Integration): IntegrationFailure | undefined {
  if (integration.outcome === 'applied') return undefined;
  return { code: integration.outcome === 'conflict' ? 'conflict' : integration.reason, files: integration.files };
}
