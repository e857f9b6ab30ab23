import { randomBytes } from 'node:crypto';
import { supervised } from '../delegation/admission/workers.ts';
import { type Artifact, decided, type IntegrationFailure, type Intent, moved, type Route } from '../model/artifact.ts';
import { actorText, isSupervised } from '../model/coordination.ts';
import { Refusal } from '../model/request.ts';
import { isLive, type Task } from '../model/task.ts';
import { code, mention, say, type Text } from '../model/text.ts';
import { tasksOf } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import { duration } from '../util/format.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { isExpired } from './expiry.ts';
import { type CarrierParts, executeIntent, recoverIntent } from './intent.ts';
import { builderOn, losingCandidates, neighboursOf, rivalUnderWay, supersede } from './supersede.ts';

export type ArtifactParts = CarrierParts & { log: Log };

/** What people decide about artifacts. The state on record is the guard, so a second click finds it changed. */
export class Artifacts {
  readonly #parts: ArtifactParts;
  readonly #checkouts = new KeyedMutex();

  constructor(parts: ArtifactParts) {
    this.#parts = parts;
  }

  /** Resolves once the intent is on record. `done` gives the task when the checkout has changed, or has not. */
  async begin(action: Intent['action'], id: string, by: string, as?: Route): Promise<{ done: Promise<Task> }> {
    const intent = { id: `${id}-${randomBytes(4).toString('hex')}`, action, by, as };
    const from = action === 'integrate' ? 'pending' : 'integrated';
    const task = await this.#change(id, [from], async (artifact, current) => {
      if (action === 'undo' && artifact.delivery?.url) {
        throw new Refusal(
          'wrong_state',
          say`${code(id)} is a pull request by now. Close that instead: ${artifact.delivery.url}`,
        );
      }
      if (action === 'undo' && !artifact.delivery) this.#checkKept(current);
      const rival = action === 'integrate' && rivalUnderWay(current, await neighboursOf(this.#parts.ledger, id));
      if (rival) throw new Refusal('busy', say`${code(rival.id)}, from the same request, is being integrated already.`);
      return { ...artifact, intent };
    });
    const done = this.#checkouts.run(task.workspace.path, async () => {
      const obstacle = await executeIntent(this.#parts, task, intent);
      return this.#conclude(task, intent, obstacle);
    });
    return { done };
  }

  discard(id: string, by: string): Promise<Task> {
    const { ledger } = this.#parts;
    return this.#change(id, ['pending'], async (artifact, task) => {
      const builder = builderOn(task, await neighboursOf(ledger, id));
      if (builder) {
        throw new Refusal(
          'busy',
          say`${code(builder.id)} is building on ${code(id)}. Let it finish, or cancel it first.`,
        );
      }
      const at = ledger.stamp();
      return decided(moved(artifact, 'discarded', at), { action: 'discard', by, at });
    });
  }

  restore(id: string, by: string): Promise<Task> {
    return this.#change(id, ['discarded', 'superseded'], async (artifact, task) => {
      this.#checkKept(task);
      const at = this.#parts.ledger.stamp();
      return decided(moved(artifact, 'pending', at), { action: 'restore', by, at });
    });
  }

  async patch(task: Task): Promise<string> {
    if (!task.artifact || !task.origin) throw new Refusal('wrong_state', standing(task));
    this.#checkKept(task);
    const repo = await this.#parts.workspaces.repository(task.workspace);
    return this.#parts.lanes.patch(repo, task.origin.checkpoint.commit, task.artifact.commit);
  }

  /** Concludes the intents that the last process left open. */
  async recover(): Promise<void> {
    for (const task of tasksOf(this.#parts.ledger.live())) {
      const intent = task.artifact?.intent;
      if (intent) await this.#conclude(task, intent, await recoverIntent(this.#parts, task, intent));
    }
  }

  idle(): Promise<void> {
    return this.#checkouts.idle();
  }

  #checkKept(task: Task): void {
    const { keepDiscarded } = this.#parts.config.limits;
    if (!isExpired(task, keepDiscarded, Date.now())) return;
    const kept = say`${duration(keepDiscarded)} (${code('limits.keepDiscarded')})`;
    throw new Refusal('limit', say`${code(task.id)} has expired: it was kept for ${kept}.`);
  }

  #change(
    id: string,
    from: readonly Artifact['state'][],
    change: (artifact: Artifact, task: Task) => Promise<Artifact>,
  ): Promise<Task> {
    const { ledger } = this.#parts;
    return ledger.exclusive(async () => {
      const { task } = (await ledger.findTask(id)) ?? {};
      if (!task) throw new Refusal('no_target', say`There is no task ${code(id)}.`);
      if (isSupervised(task, tasksOf(ledger.live()))) throw supervised(task);
      if (isLive(task) || !task.artifact || task.artifact.intent || !from.includes(task.artifact.state)) {
        throw new Refusal('wrong_state', standing(task));
      }
      const artifact = await change(task.artifact, task);
      return ledger.amend(id, 'commit', (current) => ({ ...current, artifact }));
    });
  }

  #conclude({ id }: Task, intent: Intent, obstacle: IntegrationFailure | undefined): Promise<Task> {
    const { ledger, log } = this.#parts;
    const { action, by } = intent;
    log.info(
      { task: id, person: by, obstacle: obstacle?.code },
      obstacle ? `${action} changed nothing` : `${action} done`,
    );
    return ledger.exclusive(async () => {
      const at = ledger.stamp();
      const after = (artifact: Artifact): Artifact => ({
        ...moved(artifact, action === 'undo' ? 'pending' : 'integrated', at),
        ...(action === 'integrate' && { integration: intent.id }),
        delivery: intent.as === 'branch' || intent.as === 'pr' ? artifact.delivery : undefined,
      });
      const task = await ledger.amend(id, 'report', ({ artifact, ...rest }) => ({
        ...rest,
        artifact: artifact && decided(obstacle ? artifact : after(artifact), { action, by, at, obstacle }),
      }));
      if (obstacle) return task;
      const tasks = await neighboursOf(ledger, id);
      if (action === 'integrate') await supersede(ledger, losingCandidates(tasks, [task]));
      else await this.#reinstateRivals(task, tasks);
      return task;
    });
  }

  async #reinstateRivals(winner: Task, tasks: readonly Task[]): Promise<void> {
    const { ledger } = this.#parts;
    for (const { id, artifact } of tasks) {
      if (artifact?.supersededBy?.task !== winner.id || artifact.supersededBy.as !== 'rival') continue;
      await ledger.amend(id, 'report', (task) => ({ ...task, artifact: moved(artifact, 'pending', ledger.stamp()) }));
    }
  }
}

/** Why a button did nothing: where the artifact stands now. */
function standing(task: Task): Text {
  const { artifact } = task;
  const id = code(task.id);
  if (isLive(task)) return say`${id} has not finished yet.`;
  if (!artifact) return say`${id} has no changes on offer.`;
  if (artifact.intent) {
    const who = mention(artifact.intent.by);
    return artifact.intent.action === 'undo'
      ? say`${who} is undoing ${id} already.`
      : say`${who} is integrating ${id} already.`;
  }
  const who = actorText(artifact.decisions.findLast(({ obstacle }) => !obstacle)?.by ?? task.person);
  const restore = say`${code(`restore ${task.id}`)} brings it back.`;
  switch (artifact.state) {
    case 'pending':
      return say`${id} is pending: it has been neither integrated nor discarded.`;
    case 'integrated':
      return say`${id} was already integrated by ${who}. ${code(`undo ${task.id}`)} takes it out again.`;
    case 'discarded':
      return say`${id} was already discarded by ${who}. ${restore}`;
    case 'superseded':
      return say`${id} was superseded by ${code(artifact.supersededBy?.task ?? '')}. ${restore}`;
  }
}
