import pLimit from 'p-limit';
import type { Workspaces } from '../../lanes/workspaces.ts';
import type { Brief } from '../../model/brief.ts';
import { checkUnsupervised, isAuxiliary } from '../../model/coordination.ts';
import type { Checkpoint } from '../../model/origin.ts';
import { type Actor, Refusal, type Request } from '../../model/request.ts';
import { currentTasks, type ThreadState } from '../../model/scope.ts';
import { canRetry, isLive, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen, type Skipped, type Turn, tasksOf } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { HarnessRegistry } from '../../run/harness-registry.ts';
import { byName, type Settings, workspaceOf } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Transaction } from '../../store/transaction.ts';
import { addSteer, markImplemented, markRetried } from '../../store/transitions.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import { planFor } from '../scheduler.ts';
import { checkConfined } from './alerts.ts';
import { type Amendment, type Asked, amend } from './amend.ts';
import { chooseBase } from './base.ts';
import { briefFor, checkPrivileges } from './brief.ts';
import { chooseHarnesses, chooseWorkspace, harnessesToDetect } from './choose.ts';
import { type Draft, queuedTasks } from './draft.ts';
import { type FollowUp, followUpKey, followUpOf, resolutionOf, resolveKey } from './follow-up.ts';
import { newTurnId } from './ids.ts';
import { withCandidates } from './judge.ts';
import { checkLimits, checkStartsNow } from './limits.ts';
import { retryKey, retryOf } from './retry.ts';
import { rowsAddressed } from './steering.ts';
import { type WorkerRequest, workerBrief } from './workers.ts';

/** Who asks, where, and the key by which a second delivery of the same message or click is recognised. */
export interface Requester {
  key: string;
  thread: Thread;
  actor: Actor;
}

export interface Accepted {
  turn: Turn;
  tasks: Task[];
  how: 'opened' | 'joined' | 'replayed';
}

interface Deps {
  settings: Settings;
  ledger: Ledger;
  harnesses: Pick<HarnessRegistry, 'installed' | 'firstInstalled' | 'get'>;
  workspaces: Pick<Workspaces, 'list'>;
  /** Whether a turn's queued tasks are this process's to start. */
  serves(turn: Turn): boolean;
  log: Log;
}

/** The tasks that a request asks for, before they have ids. */
interface Proposal extends Asked {
  skipped?: Skipped[];
  noQueue?: boolean;
  checkpoint?: Checkpoint;
}

/** The one way in for work. Requests are admitted one at a time, each by one write, or refused with a `Refusal`. */
export class Admission {
  readonly #deps: Deps;
  /** Detecting harnesses takes a while, and a later request of the same thread must not overtake meanwhile. */
  readonly #threads = new KeyedMutex();
  /**
   * Requests queue here and not at the ledger, so that the dispatcher gets a transaction between any two of them.
   * Otherwise the next request could take the slot that a `--no-queue` request was just promised.
   */
  readonly #oneAtATime = pLimit(1);

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  submit(requester: Requester, request: Request): Promise<Accepted> {
    return this.#threads.run(scopeOf(requester.thread), async () => {
      const propose = await this.#proposer(requester, request);
      return this.#admitOnce(
        requester,
        (state) => this.#steering(requester, request, tasksOf(state.turns)) ?? propose(state),
      );
    });
  }

  /** Replaces the words of the request that was admitted under this key. */
  amend(requester: Requester, request: Request): Promise<Amendment> {
    const { settings, ledger } = this.#deps;
    return this.#threads.run(scopeOf(requester.thread), async () => {
      const propose = await this.#proposer(requester, request);
      const askedIn = (state: ThreadState, maySteer: boolean): Asked =>
        (maySteer && this.#steering(requester, request, tasksOf(state.turns))) || propose(state);
      return ledger.transaction((tx) => amend(tx, requester, { config: settings(), askedIn }));
    });
  }

  /** Goes on with a task that stopped short, on its own harness unless another is named. */
  retry(requester: Requester, id: string, named?: string): Promise<Accepted> {
    const { settings, ledger, workspaces } = this.#deps;
    const propose = async (state: ThreadState): Promise<Proposal> => {
      const failed = (await ledger.findTask(id))?.task;
      if (!failed || !canRetry(failed)) {
        const why = failed && isLive(failed) ? say`has not ended` : say`did not fail`;
        throw new Refusal('wrong_state', say`${code(id)} ${why}, so there is nothing to retry.`);
      }
      const [config, tasks, harness] = [settings(), tasksOf(state.turns), named ?? failed.harness];
      checkUnsupervised(failed, tasks);
      const workspace = byName(workspaces.list(), workspaceOf(config, failed.workspace)?.name);
      if (!workspace || !byName(config.harnesses, harness)) {
        const gone = code(workspace ? harness : failed.workspace.name);
        throw new Refusal('unavailable', say`${gone} is no longer in the config, so ${code(id)} cannot be retried.`);
      }
      return { drafts: [retryOf(failed, { harness, workspace }, { config, tasks })] };
    };
    const once = { ...requester, key: retryKey(id) };
    return this.#threads.run(scopeOf(once.thread), () => this.#admitOnce(once, propose));
  }

  /** Has a task's harness resolve the conflict that its Integrate met. */
  resolve(requester: Requester, conflicted: Task): Promise<Accepted> {
    return this.#threads.run(scopeOf(requester.thread), async () => {
      const key = resolveKey(conflicted, await this.#deps.ledger.threadTasks(conflicted.id));
      return this.#admitOnce({ ...requester, key }, () => ({ drafts: [resolutionOf(conflicted)] }));
    });
  }

  /** Admits the Implement, Fix or `verify` of a task. */
  followUp(requester: Requester, task: Task, followUp: FollowUp): Promise<Accepted> {
    const { settings, ledger } = this.#deps;
    return this.#threads.run(scopeOf(requester.thread), async () => {
      const key = followUpKey(task, followUp, await ledger.threadTasks(task.id));
      return this.#admitOnce({ ...requester, key }, ({ turns }) => {
        const tasks = tasksOf(turns);
        checkUnsupervised(task, tasks);
        return { drafts: [followUpOf(task, followUp, { config: settings(), tasks })] };
      });
    });
  }

  /** Admits the workers of a coordinator's tool call. `checkpoint` is that of the coordinator's lane. */
  async delegate(id: string, key: string, request: WorkerRequest, checkpoint?: Checkpoint): Promise<Accepted> {
    const { settings, ledger, harnesses: registry } = this.#deps;
    const config = settings();
    const [found, installed] = await Promise.all([
      ledger.findTask(id),
      registry.installed(harnessesToDetect(request, config)),
    ]);
    if (!found) throw new Refusal('no_target', say`There is no task ${code(id)}.`);
    // It counts as an admin, because `workerBrief` is stricter than any person's privileges.
    const requester = { key, thread: found.turn.thread, actor: { person: found.task.person, admin: true } };
    return this.#admitOnce(requester, (state) => {
      const tasks = tasksOf(state.turns);
      const coordinator = tasks.find((task) => task.id === id && task.state === 'running' && !task.cancelledBy);
      if (!coordinator) throw new Refusal('wrong_state', say`${code(id)} had ended already.`);
      const { workspace, person } = coordinator;
      const { harnesses, skipped } = chooseHarnesses(request, state, config, installed);
      const drafts = harnesses.map((harness) => {
        const worker = { harness, share: harnesses.length, holdsReadonly: registry.get(harness)?.abilities.readonly };
        const brief = workerBrief(request, worker, coordinator, { config, tasks });
        return { harness, brief, workspace, person, group: key, parent: id };
      });
      return { drafts, skipped, checkpoint };
    });
  }

  /** Detects the harnesses, which is too slow for a transaction, and gives what proposes the request's tasks in one. */
  async #proposer({ key, actor }: Requester, request: Request): Promise<(state: ThreadState) => Proposal> {
    const { settings, harnesses: registry, workspaces } = this.#deps;
    const config = settings();
    const wanted = harnessesToDetect(request, config);
    const installed = await (request.harnesses ? registry.installed(wanted) : registry.firstInstalled(wanted));
    return (state) => {
      const workspace = chooseWorkspace(request.workspace, state, actor, { config, available: workspaces.list() });
      const { harnesses, skipped } = chooseHarnesses(request, state, config, installed);
      if (request.resume && harnesses.length > 1) {
        throw new Refusal(
          'bad_request',
          say`A conversation belongs to one agent. Name just that one with ${code('--resume')}.`,
        );
      }
      const tasks = currentTasks(state, request);
      const drafts = harnesses.map((harness) => {
        const brief = withCandidates(briefFor(request, harness, workspace, config), workspace, tasks);
        const base = isAuxiliary({ brief }) ? undefined : chooseBase(request, harness, workspace, tasks);
        return { harness, workspace, brief, base, group: key, person: actor.person };
      });
      return { drafts, skipped, noQueue: request.noQueue };
    };
  }

  /** Passes a message on to the rows that it is for, if any can take it. Each of the others gets it as a follow-up. */
  #steering({ actor }: Requester, request: Request, tasks: readonly Task[]): Proposal | undefined {
    const { settings, harnesses } = this.#deps;
    const rows = rowsAddressed(request, actor, tasks);
    const steerable = rows.filter(({ harness }) => harnesses.get(harness)?.abilities.steer);
    if (steerable.length === 0) return undefined;
    const briefOf = ({ harness, workspace }: Task): Brief => briefFor(request, harness, workspace, settings());
    const followUp = (row: Task): Draft => {
      const { harness, workspace, group, person } = row;
      return {
        harness,
        workspace,
        group,
        person,
        brief: briefOf(row),
        base: chooseBase({}, harness, workspace, tasks),
      };
    };
    return {
      steers: steerable.map((row) => ({ task: row.id, brief: briefOf(row) })),
      drafts: rows.filter((row) => !steerable.includes(row)).map(followUp),
    };
  }

  /** Admits what `propose` asks for, unless a request with this key has been admitted before. */
  async #admitOnce(
    requester: Requester,
    propose: (state: ThreadState) => Proposal | Promise<Proposal>,
  ): Promise<Accepted> {
    const { ledger, log } = this.#deps;
    const { key, thread } = requester;
    const decide = async (tx: Transaction): Promise<Accepted> => {
      const turn = await tx.findRequest(key);
      if (turn) return { turn, tasks: turn.tasks.filter((task) => task.request === key), how: 'replayed' };
      const state = await tx.thread(thread);
      return this.#admit(tx, requester, state, await propose(state));
    };
    return this.#oneAtATime(() => ledger.transaction(decide)).catch((error) => {
      if (error instanceof Refusal) throw error;
      log.error({ thread: scopeOf(thread), error: messageOf(error) }, 'could not admit a request');
      throw new Refusal('unavailable', say`I could not store the request, so nothing will run: ${messageOf(error)}`);
    });
  }

  async #admit(
    tx: Transaction,
    { key, thread, actor }: Requester,
    state: ThreadState,
    { drafts, steers = [], skipped = [], noQueue, checkpoint }: Proposal,
  ): Promise<Accepted> {
    const { settings, harnesses, serves, log } = this.#deps;
    const config = settings();
    for (const asked of [...drafts, ...steers]) checkPrivileges(asked, actor, state, config);
    for (const draft of drafts) checkConfined(draft, config, harnesses.get(draft.harness)?.abilities.readonly);
    const open = state.turns.find(isOpen);
    await checkLimits(config.limits, tx, open, drafts.length + steers.length);

    const now = tx.stamp();
    const tasks = await queuedTasks(tx, { thread, request: key }, drafts);
    const before = open ?? { id: newTurnId(now), thread, revision: 0, startedAt: now, requests: [], tasks: [] };
    const requests = [...before.requests, { key, actor, skipped, checkpoint }];
    const turn = tx.admit({ ...before, requests, tasks: [...before.tasks, ...tasks] });
    if (noQueue) checkStartsNow(tasks, planFor(tx.live(), config, serves));
    for (const { id, retryOf: failed, brief } of tasks) {
      if (failed) await tx.apply(failed, markRetried(id));
      if (brief.follows?.as === 'implement') await tx.apply(brief.follows.task, markImplemented(id));
    }
    for (const { task, brief } of steers) await tx.apply(task, addSteer({ request: key, brief }));

    const admitted = { thread: scopeOf(thread), tasks: tasks.map(({ id }) => id), person: actor.person };
    tx.afterCommit(() => log.info(admitted, 'request admitted'));
    return { turn, tasks, how: open ? 'joined' : 'opened' };
  }
}
