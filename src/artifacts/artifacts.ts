import { randomBytes } from 'node:crypto';
import { patch } from '../git/patch.ts';
import { isExpired } from '../lanes/gc/expiry.ts';
import {
  type Artifact,
  type FileChange,
  type Intent,
  type Outcome,
  type Route,
  standingDecision,
} from '../model/artifact.ts';
import { actorText, checkUnsupervised } from '../model/coordination.ts';
import { PATCH_BYTES, PATCH_MB, type PatchFile } from '../model/patch.ts';
import type { Holdup, Holdups } from '../model/progress.ts';
import { Refusal } from '../model/request.ts';
import { hasArtifact, isLive, type Task, type TaskWithArtifact } from '../model/task.ts';
import { code, mention, say, type Text } from '../model/text.ts';
import { tasksOf } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { KeyedMutex, type Ticket } from '../util/keyed-mutex.ts';
import { messageOf } from '../util/strings.ts';
import { executeIntent, type IntentDeps, recoverIntent } from './intent.ts';
import { updateRelated, withCulprit } from './related.ts';
import { builderOn, reinstateRivals, rivalUnderWay, supersedeRivals } from './supersede.ts';

const RECOVER_AGAIN_MS = 15_000;

interface Deps extends IntentDeps {
  holdups: Holdups;
  log: Log;
}

/** What people decide about artifacts. Each decision checks the recorded state first, so a second click is refused. */
export class Artifacts {
  readonly #deps: Deps;
  readonly #checkouts = new KeyedMutex<Holdup>();
  #isStopped = false;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Starts an Integrate or an Undo, and resolves once that is on record. `done` gives the task when it has ended. */
  async begin(action: Intent['action'], id: string, by: string, as?: Route): Promise<{ done: Promise<Task> }> {
    const intent = { id: `${id}-${randomBytes(4).toString('hex')}`, action, by, as };
    const task = await this.#deps.ledger.transaction(async (tx) => {
      const found = await decidable(tx, id, [action === 'integrate' ? 'pending' : 'integrated']);
      if (action === 'undo') this.#checkUndoable(found);
      const rival = action === 'integrate' && rivalUnderWay(found, await tx.threadTasks(id));
      if (rival) throw new Refusal('busy', say`${code(rival.id)}, from the same request, is being integrated already.`);
      await tx.apply(id, transitions.beginIntent(intent));
      return found;
    });
    const ticket: Ticket<Holdup> = {
      label: { task: id, action },
      onWait: (holdup) => this.#deps.holdups.setHoldup(id, holdup),
    };
    const execute = async () =>
      this.#conclude(id, intent, await executeIntent({ ...this.#deps, ticket }, task, intent));
    return { done: this.#checkouts.run(task.workspace.path, execute, ticket) };
  }

  discard(id: string, by: string): Promise<Task> {
    return this.#deps.ledger.transaction(async (tx) => {
      const builder = builderOn(await decidable(tx, id, ['pending']), await tx.threadTasks(id));
      if (!builder) return decide(tx, id, transitions.discard(by));
      throw new Refusal(
        'busy',
        say`${code(builder.id)} is building on ${code(id)}. Let it finish, or cancel it first.`,
      );
    });
  }

  restore(id: string, by: string): Promise<Task> {
    return this.#deps.ledger.transaction(async (tx) => {
      this.#checkKept(await decidable(tx, id, ['discarded', 'superseded']));
      return decide(tx, id, transitions.restore(by));
    });
  }

  /** The file at the path `wanted` is not crowded out by the others. */
  async patch(task: Task, wanted?: string): Promise<(PatchFile & FileChange)[]> {
    if (!hasArtifact(task)) throw new Refusal('wrong_state', stateText(task));
    this.#checkKept(task);
    const { git } = await this.#deps.workspaces.contextOf(task);
    const range = [task.origin.checkpoint.commit, task.artifact.commit] as const;
    const files = await patch(git, ...range);
    const crowded = files.find(({ path, section }) => path === wanted && section === undefined);
    const alone = crowded ? await patch(git, ...range, [crowded.path, crowded.facts.from ?? crowded.path]) : [];
    const counts = new Map(task.artifact.files.map((change) => [change.path, change]));
    return files.map((file) => ({
      ...(counts.get(file.path) ?? { added: 0, removed: 0 }),
      ...((file === crowded && alone.find(({ path }) => path === wanted)) || file),
    }));
  }

  /** A file's bytes at the checkpoint, or in the artifact. */
  async file(task: Task, side: 'before' | 'after', path: string): Promise<Buffer> {
    if (!hasArtifact(task)) throw new Refusal('wrong_state', stateText(task));
    this.#checkKept(task);
    const { git } = await this.#deps.workspaces.contextOf(task);
    const { commit } = side === 'before' ? task.origin.checkpoint : task.artifact;
    const blob = `${commit}:${path}`;
    if (Number(await git.line(['cat-file', '-s', blob])) > PATCH_BYTES)
      throw new Refusal('limit', say`${code(path)} is larger than ${PATCH_MB} MB, so it is not shown.`);
    return Buffer.from(await git.run(['cat-file', 'blob', blob]), 'latin1');
  }

  /** Concludes the intents that the last process left open. */
  async recover(): Promise<void> {
    for (const task of tasksOf(this.#deps.ledger.live()).filter(hasArtifact)) {
      if (task.artifact.intent) await this.#recover(task, task.artifact.intent);
    }
  }

  /** Resolves when no Integrate or Undo is under way. */
  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#checkouts.idle();
  }

  /** While its repository is out of reach, the checkout may be half written. So the intent stays open, and is tried again. */
  #recover(task: TaskWithArtifact, intent: Intent): Promise<void> {
    const { workspaces, log } = this.#deps;
    const warn = (error: unknown): void =>
      log.warn({ task: task.id, error: messageOf(error) }, `cannot yet finish an interrupted ${intent.action}`);
    return this.#checkouts.run(task.workspace.path, async () => {
      try {
        await workspaces.context(task.workspace);
      } catch (error) {
        setTimeout(() => this.#isStopped || this.#recover(task, intent).catch(warn), RECOVER_AGAIN_MS).unref();
        return warn(error);
      }
      await this.#conclude(task.id, intent, await recoverIntent(this.#deps, task, intent));
    });
  }

  #checkUndoable(task: TaskWithArtifact): void {
    const { url, remote } = task.artifact.delivery ?? {};
    if (url)
      throw new Refusal('wrong_state', say`${code(task.id)} is a pull request by now. Close that instead: ${url}`);
    if (remote)
      throw new Refusal('wrong_state', say`${code(task.id)} has been pushed. Ask for a change that reverts it.`);
    // Once the artifact has expired, its branch may be the only copy.
    this.#checkKept(task);
  }

  #checkKept(task: Task): void {
    const { keepDiscarded } = this.#deps.settings().limits;
    if (!isExpired(task, keepDiscarded, this.#deps.ledger.clock.now())) return;
    const kept = say`${duration(keepDiscarded)} (${code('limits.keepDiscarded')})`;
    throw new Refusal('limit', say`${code(task.id)} has expired: it was kept for ${kept}.`);
  }

  /** Records how an intent ended, in one transaction with what that means for the artifact's rivals. */
  #conclude(id: string, intent: Intent, outcome: Outcome): Promise<Task> {
    const { ledger, log } = this.#deps;
    const { action, by } = intent;
    const { failure } = outcome;
    log.info({ task: id, person: by, failure: failure?.code }, `${action} ${failure ? 'changed nothing' : 'done'}`);
    return ledger.transaction(async (tx) => {
      if (failure) {
        const tasks = await tx.threadTasks(id).catch(() => []);
        const task = tasks.find((other) => other.id === id);
        if (failure.code === 'branch_ended') await updateRelated(tx, id);
        return tx.apply(
          id,
          transitions.failIntent(intent, { ...outcome, failure: task ? withCulprit(failure, task, tasks) : failure }),
        );
      }
      const task = await tx.apply(id, transitions.completeIntent(intent, outcome));
      // The checkout has changed, and that must be recorded even if the thread's other turns cannot be read.
      await (action === 'integrate' ? supersedeRivals : reinstateRivals)(tx, task)
        .then(() => updateRelated(tx, id))
        .catch((error) =>
          log.error({ task: id, error: messageOf(error) }, 'could not update the rivals of an artifact'),
        );
      return (await tx.findTask(id))?.task ?? task;
    });
  }
}

async function decide(tx: Transaction, id: string, decision: transitions.Transition): Promise<Task> {
  const task = await tx.apply(id, decision);
  await updateRelated(tx, id);
  return (await tx.findTask(id))?.task ?? task;
}

/** The task, if its artifact is in one of these states and is a person's to decide about. */
async function decidable(tx: Transaction, id: string, states: Artifact['state'][]): Promise<TaskWithArtifact> {
  const task = (await tx.findTask(id))?.task;
  if (!task) throw new Refusal('no_target', say`There is no task ${code(id)}.`);
  checkUnsupervised(task, tasksOf(tx.live()));
  if (!isLive(task) && hasArtifact(task) && !task.artifact.intent && states.includes(task.artifact.state)) return task;
  throw new Refusal('wrong_state', stateText(task));
}

/** Tells someone whose button did nothing what state the artifact is in now. */
function stateText(task: Task): Text {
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
  const who = actorText(standingDecision(artifact)?.by ?? task.person);
  const restore = say`${code(`restore ${task.id}`)} brings it back.`;
  switch (artifact.state) {
    case 'pending':
      return say`${id} is pending: it has been neither integrated nor discarded.`;
    case 'integrated':
      if (artifact.delivery?.as === 'pr') return say`${id} was already pushed by ${who}.`;
      return say`${id} was already integrated by ${who}. ${code(`undo ${task.id}`)} takes it out again.`;
    case 'discarded':
      return say`${id} was already discarded by ${who}. ${restore}`;
    case 'superseded':
      return say`${id} was superseded by ${code(artifact.supersededBy?.task ?? '')}. ${restore}`;
  }
}
