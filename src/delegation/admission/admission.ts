import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Workspaces } from '../../lanes/workspaces.ts';
import { hasConflict } from '../../model/artifact.ts';
import { isAuxiliary, isSupervised } from '../../model/coordination.ts';
import { waitReasonText } from '../../model/progress.ts';
import { type Actor, Refusal, type Request } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import { type Checkpoint, canRetry, isLive, type Task } from '../../model/task.ts';
import { code, say, type Text } from '../../model/text.ts';
import { scopeOf, type Thread } from '../../model/thread.ts';
import { isOpen, type Skipped, type Turn, tasksOf } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { HarnessRegistry } from '../../run/harness-registry.ts';
import { byName, type Config } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { dollars } from '../../util/format.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import { messageOf } from '../../util/strings.ts';
import type { Dispatcher } from '../dispatcher.ts';
import { chooseBase, retryBase } from './base.ts';
import { briefFor, checkPrivileges } from './brief.ts';
import { chooseHarnesses, chooseWorkspace, worthDetecting } from './choose.ts';
import { newTurnId, randomTaskId } from './ids.ts';
import { withCandidates } from './judge.ts';
import { type Order, supervised, workerBrief } from './workers.ts';

/** Who asks, where, and the key by which a replay of the same message or click is recognised. */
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

export interface AdmissionParts {
  config: Config;
  ledger: Ledger;
  log: Log;
  roster: Pick<HarnessRegistry, 'installed' | 'firstInstalled' | 'get'>;
  workspaces: Pick<Workspaces, 'list'>;
  dispatcher: Pick<Dispatcher, 'plan'>;
}

type Draft = Pick<
  Task,
  'harness' | 'workspace' | 'brief' | 'base' | 'group' | 'person' | 'retryOf' | 'attempts' | 'parent'
>;

/** The one way in for work. Requests are admitted one at a time, each by one write, or refused with a `Refusal`. */
export class Admission {
  readonly #parts: AdmissionParts;
  /** Looking for harnesses takes a while, and a later request of the same thread must not overtake meanwhile. */
  readonly #threads = new KeyedMutex();
  /**
   * Requests wait here, not at the ledger's lock, so that the dispatcher gets that lock between any two of them.
   * Otherwise the next one could take the slot that a `--no-queue` request was just promised.
   */
  readonly #door = pLimit(1);

  constructor(parts: AdmissionParts) {
    this.#parts = parts;
  }

  submit(asking: Requester, request: Request): Promise<Accepted> {
    return this.#threads.run(scopeOf(asking.thread), () => this.#submit(asking, request));
  }

  /** The key comes from the task, so a second press of Retry is a replay of the first. */
  retry(asking: Requester, id: string): Promise<Accepted> {
    return this.#threads.run(scopeOf(asking.thread), () => this.#retry({ ...asking, key: `retry:${id}` }, id));
  }

  /** Has a task's harness fit its artifact onto a new checkpoint. Each conflict is resolved once, however often it is asked. */
  async resolve(asking: Requester, conflicted: Task): Promise<Accepted> {
    const { id, artifact, harness, workspace, group, person } = conflicted;
    const once = { ...asking, key: `resolve:${id}:${artifact?.decisions.length}` };
    return this.#threads.run(scopeOf(asking.thread), () =>
      this.#once(once, (state) => {
        if (!artifact || !hasConflict(artifact))
          throw new Refusal('wrong_state', say`${code(id)} has no conflict to resolve.`);
        const brief = { ...conflicted.brief, resolves: id, focus: undefined, resume: undefined, source: undefined };
        return this.#admit(once, state, [{ harness, workspace, brief, group, person }], { skipped: [] });
      }),
    );
  }

  /** For a coordinator's tool call. `checkpoint` is that of its lane. */
  async delegate(id: string, key: string, order: Order, checkpoint?: Checkpoint): Promise<Accepted> {
    const { config, ledger, roster } = this.#parts;
    const [found, installed] = await Promise.all([
      ledger.findTask(id),
      roster.installed(worthDetecting(order, config)),
    ]);
    if (!found) throw new Refusal('no_target', say`There is no task ${code(id)}.`);
    // `workerBrief` is stricter than any person's privileges, and the budget was checked when the coordinator was admitted.
    const asking = { key, thread: found.turn.thread, actor: { person: found.task.person, admin: true } };
    return this.#once(asking, (state) => {
      const tasks = tasksOf(state.turns);
      const above = tasks.find((task) => task.id === id && task.state === 'running' && !task.cancelledBy);
      if (!above) throw new Refusal('wrong_state', say`${code(id)} had ended already.`);
      const { harnesses, skipped } = chooseHarnesses(order, state, config, installed);
      const drafts = harnesses.map((harness) => {
        const brief = workerBrief(
          order,
          { harness, share: harnesses.length, holdsReadonly: roster.get(harness)?.abilities.readonly },
          above,
          { config, tasks },
        );
        return { harness, brief, workspace: above.workspace, person: above.person, group: key, parent: id };
      });
      return this.#admit(asking, state, drafts, { skipped, checkpoint });
    });
  }

  async #submit(asking: Requester, request: Request): Promise<Accepted> {
    const { config, roster, workspaces } = this.#parts;
    const { key, actor } = asking;
    const installed = await roster[request.harnesses ? 'installed' : 'firstInstalled'](worthDetecting(request, config));
    return this.#once(asking, async (state) => {
      const workspace = chooseWorkspace(request.workspace, state, actor, { config, places: workspaces.list() });
      const { harnesses, skipped } = chooseHarnesses(request, state, config, installed);
      if (request.resume && harnesses.length > 1) {
        throw new Refusal(
          'bad_request',
          say`A conversation belongs to one harness. Name just that one with ${code('--resume')}.`,
        );
      }
      const tasks = tasksOf(state.turns);
      const drafts = harnesses.map((harness) => {
        const brief = withCandidates(briefFor(request, harness, workspace, config), workspace, tasks);
        const base = isAuxiliary({ brief }) ? undefined : chooseBase(request, harness, workspace, tasks);
        return { harness, workspace, brief, base, group: key, person: actor.person };
      });
      return this.#admit(asking, state, drafts, { skipped, noQueue: request.noQueue });
    });
  }

  #retry(asking: Requester, id: string): Promise<Accepted> {
    const { config, ledger, workspaces, log } = this.#parts;
    return this.#once(asking, async (state) => {
      const failed = (await ledger.findTask(id))?.task;
      if (!failed || !canRetry(failed)) {
        const why = failed && isLive(failed) ? say`has not ended` : say`did not fail`;
        throw new Refusal('wrong_state', say`${code(id)} ${why}, so there is nothing to retry.`);
      }
      if (isSupervised(failed, tasksOf(state.turns))) throw supervised(failed);
      const { harness, brief, group, person } = failed;
      const workspace = byName(workspaces.list(), failed.workspace.name);
      if (!workspace || !byName(config.harnesses, harness)) {
        const gone = code(workspace ? harness : failed.workspace.name);
        throw new Refusal('unavailable', say`${gone} is no longer in the config, so ${code(id)} cannot be retried.`);
      }
      const attempts = brief.coordinates ? [...(failed.attempts ?? []), id] : undefined;
      const base = retryBase(failed, workspace, tasksOf(state.turns));
      const draft = { harness, workspace, brief, base, group, person, retryOf: id, attempts };
      const accepted = await this.#admit(asking, state, [draft], { skipped: [] });
      // The retry is admitted and will run, so nothing from here on may read as a refusal.
      await ledger
        .amend(id, 'report', (task) => ({ ...task, retriedAs: accepted.tasks[0]?.id }))
        .catch((error) => log.error({ task: id, error: messageOf(error) }, 'could not mark a task as retried'));
      return accepted;
    });
  }

  #once({ key, thread }: Requester, admit: (state: ThreadState) => Promise<Accepted>): Promise<Accepted> {
    const { ledger, log } = this.#parts;
    const decide = async (): Promise<Accepted> => {
      const turn = await ledger.findRequest(key);
      if (!turn) return admit(await ledger.thread(thread));
      return { turn, tasks: turn.tasks.filter((task) => task.request === key), how: 'replayed' };
    };
    return this.#door(() => ledger.exclusive(decide)).catch((error) => {
      if (error instanceof Refusal) throw error;
      log.error({ thread: scopeOf(thread), error: messageOf(error) }, 'could not admit a request');
      throw new Refusal('unavailable', say`I could not store the request, so nothing will run: ${messageOf(error)}`);
    });
  }

  async #admit(
    { key, thread, actor }: Requester,
    state: ThreadState,
    drafts: readonly Draft[],
    { skipped, noQueue, checkpoint }: { skipped: Skipped[]; noQueue?: boolean; checkpoint?: Checkpoint },
  ): Promise<Accepted> {
    const { config, ledger, log } = this.#parts;
    for (const { brief } of drafts) checkPrivileges(brief, actor, state, config);
    const open = state.turns.find(isOpen);
    await this.#checkLimits(open, drafts.length);

    const now = ledger.stamp();
    const tasks: Task[] = [];
    for (const draft of drafts) {
      const id = await this.#freeId(tasks);
      const lane = laneOf(thread, draft, id);
      tasks.push({
        ...draft,
        id,
        request: key,
        lane,
        marker: randomUUID(),
        state: 'queued',
        queuedAt: now,
        runs: [],
        notes: [],
      });
    }
    const before = open ?? { id: newTurnId(now), thread, revision: 0, startedAt: now, requests: [], tasks: [] };
    const turn = {
      ...before,
      requests: [...before.requests, { key, skipped, checkpoint }],
      tasks: [...before.tasks, ...tasks],
    };
    if (noQueue) this.#checkStartsNow(turn, tasks);

    await ledger.commit(turn);
    log.info({ thread: scopeOf(thread), tasks: tasks.map(({ id }) => id), person: actor.person }, 'request admitted');
    return { turn: ledger.liveTurn(turn.id) ?? turn, tasks, how: open ? 'joined' : 'opened' };
  }

  async #checkLimits(open: Turn | undefined, wanted: number): Promise<void> {
    const { tasksPerTurn, dailyBudgetUsd } = this.#parts.config.limits;
    const used = open?.tasks.length ?? 0;
    if (used + wanted > tasksPerTurn) {
      const advice: Text = open ? say`Ask again when its tasks have ended.` : say`Name fewer harnesses.`;
      const limit = say`A board holds ${tasksPerTurn} tasks (${code('limits.tasksPerTurn')})`;
      throw new Refusal('limit', say`${limit}, and this would make ${used + wanted}. ${advice}`);
    }
    if (dailyBudgetUsd === undefined) return;
    const { usd } = await this.#parts.ledger.spendToday();
    if (usd >= dailyBudgetUsd) {
      const spent = say`${dollars(usd)} of ${dollars(dailyBudgetUsd)}, ${code('limits.dailyBudgetUsd')}`;
      throw new Refusal('limit', say`Today's budget is spent (${spent}). It starts again at midnight on the host.`);
    }
  }

  #checkStartsNow(turn: Turn, tasks: readonly Task[]): void {
    const { ledger, dispatcher } = this.#parts;
    const { waits } = dispatcher.plan([...ledger.live().filter(({ id }) => id !== turn.id), turn]);
    for (const { id, harness } of tasks) {
      const wait = waits.get(id);
      if (!wait) continue;
      const why = waitReasonText(wait.why, harness);
      throw new Refusal(
        'busy',
        say`Nothing was started, because ${harness} would have to wait: ${why}. Leave out ${code('--no-queue')} to queue it.`,
      );
    }
  }

  async #freeId(siblings: readonly Task[]): Promise<string> {
    for (;;) {
      const id = randomTaskId();
      if (!siblings.some((task) => task.id === id) && !(await this.#parts.ledger.findTask(id))) return id;
    }
  }
}

/** A worker or a judge has a lane, and so a conversation, to itself. */
function laneOf(thread: Thread, draft: Draft, id: string): string {
  return `${scopeOf(thread)}/${draft.workspace.name}/${draft.harness}${isAuxiliary(draft) ? `/${id}` : ''}`;
}
