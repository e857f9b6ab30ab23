import { integrationFailureOf } from '../artifacts/intent.ts';
import { integrate } from '../lanes/integrate/integrate.ts';
import type { Lanes } from '../lanes/lanes.ts';
import { checkpoint, differsFrom } from '../lanes/worktree/checkpoint.ts';
import type { IntegrationFailure } from '../model/artifact.ts';
import { coordinatorActor } from '../model/coordination.ts';
import type { Checkpoint } from '../model/origin.ts';
import { isPartial, type Task, type TaskWithArtifact, unfinishedIn } from '../model/task.ts';
import { applyJournalId, laneAsCheckout } from '../run/coordinator-lane.ts';
import type { Ledger } from '../store/ledger.ts';
import * as transitions from '../store/transitions.ts';
import type { Accepted, Admission } from './admission/admission.ts';
import type { WorkerRequest } from './admission/workers.ts';

interface Deps {
  ledger: Ledger;
  lanes: Lanes;
  admission: Admission;
}

/** What a coordinator does with its workers. All of it happens in its own lane, and none in the checkout. */
export class Workers {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** A coordinator's own workers, and those of the attempts that it is a retry of. */
  async of(coordinator: string): Promise<Task[]> {
    const found = await this.#deps.ledger.findTask(coordinator);
    if (!found) return [];
    const earlier = found.task.retryOf ? await this.of(found.task.retryOf) : [];
    return [...earlier, ...found.turn.tasks.filter(({ parent }) => parent === coordinator)];
  }

  async delegate(coordinator: Task, key: string, request: WorkerRequest): Promise<Accepted> {
    const start = coordinator.origin && (await this.#checkpoint(coordinator));
    return this.#deps.admission.delegate(coordinator.id, key, request, start);
  }

  async apply(coordinator: Task, worker: TaskWithArtifact): Promise<IntegrationFailure | undefined> {
    const change = { base: worker.origin.checkpoint.commit, artifact: worker.artifact.commit };
    const lane = await laneAsCheckout(this.#deps.lanes, coordinator);
    const integration = await integrate(lane, { id: applyJournalId(coordinator, worker), ...change });
    const failure = integrationFailureOf(integration);
    if (failure) return failure;
    if (isPartial(worker))
      await this.#deps.ledger.apply(coordinator.id, transitions.addUnfinished(unfinishedIn(worker)));
    await this.#ifPending(worker, transitions.supersede({ task: coordinator.id, as: 'applied' }));
    return undefined;
  }

  discard(coordinator: Task, worker: Task): Promise<void> {
    return this.#ifPending(worker, transitions.discard(coordinatorActor(coordinator)));
  }

  markResultsRead(ids: readonly string[]): Promise<void> {
    return this.#deps.ledger.transaction(async (tx) => {
      for (const id of ids) await tx.apply(id, transitions.markResultRead());
    });
  }

  /**
   * Workers start from the coordinator's lane as it is at the call, since it may change before a queued one starts.
   * If it has not changed since the last call, they share that checkpoint.
   */
  async #checkpoint(coordinator: Task): Promise<Checkpoint> {
    const { ledger, lanes } = this.#deps;
    const lane = await laneAsCheckout(lanes, coordinator);
    const turn = (await ledger.findTask(coordinator.id))?.turn;
    const workers = turn?.tasks.filter(({ parent }) => parent === coordinator.id) ?? [];
    const last = turn?.requests.find(({ key }) => key === workers.at(-1)?.request)?.checkpoint;
    if (last && !(await differsFrom(lane, [last.commit]))) return last;
    const { commit, head } = await checkpoint(lane, `${coordinator.id}-${workers.length}`);
    return { ...coordinator.origin?.checkpoint, commit, head };
  }

  #ifPending({ id }: Task, transition: transitions.Transition): Promise<void> {
    return this.#deps.ledger.transaction(async (tx) => {
      if ((await tx.findTask(id))?.task.artifact?.state === 'pending') await tx.apply(id, transition);
    });
  }
}
