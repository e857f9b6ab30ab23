import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { integrationFailureOf } from '../artifacts/intent.ts';
import type { Repository } from '../git/repository.ts';
import { type Artifact, decided, type IntegrationFailure, moved } from '../model/artifact.ts';
import { coordinatorActor } from '../model/coordination.ts';
import { type Checkpoint, isLive, offers, type Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { RunnerParts } from '../run/context.ts';
import type { Accepted, Admission } from './admission/admission.ts';
import type { Order } from './admission/workers.ts';

type Parts = Pick<RunnerParts, 'ledger' | 'lanes' | 'deliveries'>;

/** What a coordinator does with its workers. All of it happens in its own lane, and none in the checkout. */
export class Workers {
  readonly #parts: Parts & { admission: Admission };

  constructor(parts: Parts & { admission: Admission }) {
    this.#parts = parts;
  }

  /** Its own, and those of the attempts that it is a retry of. */
  async of(coordinator: string): Promise<Task[]> {
    const found = await this.#parts.ledger.findTask(coordinator);
    if (!found) return [];
    const earlier = found.task.retryOf ? await this.of(found.task.retryOf) : [];
    return [...earlier, ...found.turn.tasks.filter(({ parent }) => parent === coordinator)];
  }

  async delegate(coordinator: Task, key: string, order: Order): Promise<Accepted> {
    const checkpoint = coordinator.origin && (await this.#checkpoint(coordinator));
    return this.#parts.admission.delegate(coordinator.id, key, order, checkpoint);
  }

  async apply(coordinator: Task, worker: Task): Promise<IntegrationFailure | undefined> {
    const change = { base: worker.origin?.checkpoint.commit ?? '', artifact: worker.artifact?.commit ?? '' };
    const lane = await laneOf(this.#parts, coordinator);
    const obstacle = integrationFailureOf(
      await this.#parts.lanes.integrate(lane, { id: journalOf(coordinator, worker), ...change }),
    );
    if (obstacle) return obstacle;
    await this.#change(worker, (artifact, at) => ({
      ...moved(artifact, 'superseded', at),
      supersededBy: { task: coordinator.id, as: 'applied' },
    }));
    return undefined;
  }

  discard(coordinator: Task, worker: Task): Promise<void> {
    return this.#change(worker, (artifact, at) =>
      decided(moved(artifact, 'discarded', at), { action: 'discard', by: coordinatorActor(coordinator), at }),
    );
  }

  async markDelivered(ids: readonly string[]): Promise<void> {
    const { ledger } = this.#parts;
    await ledger.exclusive(async () => {
      for (const id of ids) await ledger.amend(id, 'report', (task) => ({ ...task, delivered: true }));
    });
  }

  /** Taken when it delegates, since the lane may change before a queued worker starts. A batch shares one. */
  async #checkpoint(coordinator: Task): Promise<Checkpoint> {
    const { ledger, lanes, deliveries } = this.#parts;
    const lane = await laneOf(this.#parts, coordinator);
    const turn = (await ledger.findTask(coordinator.id))?.turn;
    const workers = turn?.tasks.filter(({ parent }) => parent === coordinator.id) ?? [];
    const last = turn?.requests.find(({ key }) => key === workers.at(-1)?.request)?.checkpoint;
    if (last && !(await deliveries.differsFrom(lane, [last.commit]))) return last;
    const { commit, head } = await lanes.checkpoint(lane, `${coordinator.id}-${workers.length}`);
    return { commit, head };
  }

  async #change({ id }: Task, change: (artifact: Artifact, at: number) => Artifact): Promise<void> {
    const { ledger } = this.#parts;
    await ledger.exclusive(() =>
      ledger.amend(id, 'report', (task) =>
        task.artifact?.state === 'pending' ? { ...task, artifact: change(task.artifact, ledger.stamp()) } : task,
      ),
    );
  }
}

/** Names an artifact as it stands, so that it is applied only by one who has looked at it. */
export function revisionOf({ id, artifact }: Task): string {
  return createHash('sha256').update(`${id} ${artifact?.commit} ${artifact?.since}`).digest('hex').slice(0, 12);
}

/** Rolls back an `apply` that a crash cut short, before the coordinator's lane is collected. */
export async function settleApplies(parts: Parts, coordinator: Task): Promise<void> {
  if (!coordinator.brief.coordinates || !coordinator.origin) return;
  const found = await parts.ledger.findTask(coordinator.id);
  const workers = found ? tasksOf((await parts.ledger.thread(found.turn.thread)).turns) : [];
  for (const worker of workers.filter((task) => task.parent && !isLive(task) && offers(task, 'pending'))) {
    await parts.lanes.recover(await laneOf(parts, coordinator), journalOf(coordinator, worker));
  }
}

function journalOf(coordinator: Task, worker: Task): string {
  return `${coordinator.id}-${worker.id}`;
}

async function laneOf({ lanes }: Parts, { origin }: Task): Promise<Repository> {
  const lane = origin && (await lanes.locate(origin.worktree));
  // An agent can break its lane's link to git, and git then looks for a repository further up.
  if (!lane || lane.top !== (await realpath(origin.worktree))) throw new Error('the lane is no longer a git worktree');
  return lane;
}
