import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Workspaces } from '../../lanes/workspaces.ts';
import { hasConflict } from '../../model/artifact.ts';
import { checkUnsupervised, isAuxiliary } from '../../model/coordination.ts';
import { type Actor, Refusal, type Request } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import { type Checkpoint, canRetry, hasChanges, isLive, leavesConflict, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen, type Skipped, type Turn, tasksOf } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { HarnessRegistry } from '../../run/harness-registry.ts';
import { byName, type Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Transaction } from '../../store/transaction.ts';
import { markRetried } from '../../store/transitions.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import { planFor } from '../scheduler.ts';
import { chooseBase, retryBase } from './base.ts';
import { briefFor, checkPrivileges } from './brief.ts';
import { chooseHarnesses, chooseWorkspace, harnessesToDetect } from './choose.ts';
import { freeTaskId, newTurnId } from './ids.ts';
import { withCandidates } from './judge.ts';
import { checkLimits, checkStartsNow } from './limits.ts';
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

type Draft = Pick<
  Task,
  'harness' | 'workspace' | 'brief' | 'base' | 'group' | 'person' | 'retryOf' | 'attempts' | 'parent'
>;

/** The tasks that a request asks for, before they have ids. */
interface Proposal {
  drafts: readonly Draft[];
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
    const { settings, harnesses: registry, workspaces } = this.#deps;
    const { key, thread, actor } = requester;
    return this.#threads.run(scopeOf(thread), async () => {
      const config = settings();
      const wanted = harnessesToDetect(request, config);
      const installed = await (request.harnesses ? registry.installed(wanted) : registry.firstInstalled(wanted));
      return this.#admitOnce(requester, (state) => {
        const workspace = chooseWorkspace(request.workspace, state, actor, { config, available: workspaces.list() });
        const { harnesses, skipped } = chooseHarnesses(request, state, config, installed);
        if (request.resume && harnesses.length > 1) {
          throw new Refusal(
            'bad_request',
            say`A conversation belongs to one agent. Name just that one with ${code('--resume')}.`,
          );
        }
        const tasks = tasksOf(state.turns);
        const drafts = harnesses.map((harness) => {
          const brief = withCandidates(briefFor(request, harness, workspace, config), workspace, tasks);
          const base = isAuxiliary({ brief }) ? undefined : chooseBase(request, harness, workspace, tasks);
          return { harness, workspace, brief, base, group: key, person: actor.person };
        });
        return { drafts, skipped, noQueue: request.noQueue };
      });
    });
  }

  /** The request's key comes from the task, so a second press of Retry is a replay of the first. */
  retry(requester: Requester, id: string): Promise<Accepted> {
    const { settings, ledger, workspaces } = this.#deps;
    const propose = async (state: ThreadState): Promise<Proposal> => {
      const failed = (await ledger.findTask(id))?.task;
      if (!failed || !canRetry(failed)) {
        const why = failed && isLive(failed) ? say`has not ended` : say`did not fail`;
        throw new Refusal('wrong_state', say`${code(id)} ${why}, so there is nothing to retry.`);
      }
      checkUnsupervised(failed, tasksOf(state.turns));
      const { harness, brief, group, person } = failed;
      const workspace = byName(workspaces.list(), failed.workspace.name);
      if (!workspace || !byName(settings().harnesses, harness)) {
        const gone = code(workspace ? harness : failed.workspace.name);
        throw new Refusal('unavailable', say`${gone} is no longer in the config, so ${code(id)} cannot be retried.`);
      }
      const attempts = brief.coordinates ? [...(failed.attempts ?? []), id] : undefined;
      const base = retryBase(failed, workspace, tasksOf(state.turns));
      return { drafts: [{ harness, workspace, brief, base, group, person, retryOf: id, attempts }] };
    };
    const once = { ...requester, key: `retry:${id}` };
    return this.#threads.run(scopeOf(once.thread), () => this.#admitOnce(once, propose));
  }

  /** Has a task's harness resolve the conflict that its Integrate met. A second press is a replay, unless the attempt came to nothing. */
  resolve(requester: Requester, conflicted: Task): Promise<Accepted> {
    const { id, artifact, harness, workspace, group, person } = conflicted;
    const propose = (): Proposal => {
      if (!artifact || !hasConflict(artifact)) {
        throw new Refusal('wrong_state', say`${code(id)} has no conflict to resolve.`);
      }
      const brief = { ...conflicted.brief, resolves: id, focus: undefined, resume: undefined, source: undefined };
      return { drafts: [{ harness, workspace, brief, group, person }] };
    };
    return this.#threads.run(scopeOf(requester.thread), async () => {
      const key = resolveKey(conflicted, await this.#deps.ledger.threadTasks(id));
      return this.#admitOnce({ ...requester, key }, propose);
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
    { drafts, skipped = [], noQueue, checkpoint }: Proposal,
  ): Promise<Accepted> {
    const { settings, serves, log } = this.#deps;
    const config = settings();
    for (const { brief } of drafts) checkPrivileges(brief, actor, state, config);
    const open = state.turns.find(isOpen);
    await checkLimits(config.limits, tx, open, drafts.length);

    const now = tx.stamp();
    const tasks: Task[] = [];
    for (const draft of drafts) {
      const id = await freeTaskId(tx, tasks);
      const own = { id, request: key, lane: laneKey(thread, draft, id), marker: randomUUID() };
      tasks.push({ ...draft, ...own, phase: 'queued', state: 'queued', queuedAt: now, runs: [], notes: [] });
    }
    const before = open ?? { id: newTurnId(now), thread, revision: 0, startedAt: now, requests: [], tasks: [] };
    const requests = [...before.requests, { key, actor, skipped, checkpoint }];
    const turn = tx.admit({ ...before, requests, tasks: [...before.tasks, ...tasks] });
    if (noQueue) checkStartsNow(tasks, planFor(tx.live(), config, serves));
    for (const { id, retryOf } of tasks) if (retryOf) await tx.apply(retryOf, markRetried(id));

    const admitted = { thread: scopeOf(thread), tasks: tasks.map(({ id }) => id), person: actor.person };
    tx.afterCommit(() => log.info(admitted, 'request admitted'));
    return { turn, tasks, how: open ? 'joined' : 'opened' };
  }
}

/** The key of the attempt that is under way or has resolved this conflict, or else a key for the next attempt. */
function resolveKey({ id, artifact }: Task, tasks: readonly Task[]): string {
  const first = `resolve:${id}:${artifact?.decisions.length}`;
  const last = tasks.findLast(({ brief }) => brief.resolves === id);
  if (!last) return first;
  const isResolved = last.state === 'succeeded' && hasChanges(last) && !leavesConflict(last);
  const isCurrent = last.queuedAt > (artifact?.decisions.at(-1)?.at ?? 0) && last.artifact?.state !== 'discarded';
  return isLive(last) || (isResolved && isCurrent) ? last.request : `${first}:${last.id}`;
}

/** A thread has one lane for each workspace and harness. A worker or a judge has a lane to itself. */
function laneKey(thread: Thread, draft: Draft, id: string): string {
  return `${scopeOf(thread)}/${draft.workspace.name}/${draft.harness}${isAuxiliary(draft) ? `/${id}` : ''}`;
}
