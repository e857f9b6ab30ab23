import type { Delivery } from '../../model/artifact.ts';
import type { Checks, Destination, Ending } from '../../model/destination.ts';
import { awaitsChecks, type Task } from '../../model/task.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { NewTree } from '../../process/tree.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Transaction } from '../../store/transaction.ts';
import { recordDelivery, recordEnding } from '../../store/transitions.ts';
import { messageOf } from '../../util/strings.ts';
import { pause, withDeadline } from '../../util/timers.ts';
import { deliveredTo, lastDelivered } from '../destination.ts';
import { updateRelated } from '../related.ts';
import { CheckReport, failedIn } from './checks.ts';
import { type Feedback, feedbackOn } from './feedback.ts';
import { Gh } from './gh.ts';
import { endingOf } from './pull-request.ts';

/** The wait between two looks at the checks grows with the time since the push. */
const PACE_MS = { least: 5000, most: 300_000, shareOfAge: 0.25 };
const FOLLOW_MS = 2 * 3_600_000;
/** A repository that has started no check by then has none. */
const FIRST_CHECK_MS = 300_000;
const CALL_MS = 60_000;

interface Deps {
  settings: Settings;
  ledger: Ledger;
  newTree: NewTree;
  log: Log;
}

/** Follows pull requests after a push. A turn stays live while its checks are pending, so a restart takes them up again. */
export class Follower {
  readonly #deps: Deps;
  readonly #following = new Map<string, Promise<void>>();
  readonly #stopped = new AbortController();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  start(): void {
    const { ledger, log } = this.#deps;
    const followAll = (turns: readonly Turn[]): void => {
      for (const task of tasksOf(turns).filter((one) => awaitsChecks(one) && !this.#following.has(one.id))) {
        const following = this.#follow(task)
          .catch((error) => log.error({ task: task.id, error: messageOf(error) }, 'could not follow checks'))
          .finally(() => this.#following.delete(task.id));
        this.#following.set(task.id, following);
      }
    };
    ledger.subscribe((turn) => followAll([turn]));
    followAll(ledger.live());
  }

  async stop(): Promise<void> {
    this.#stopped.abort(new Error('the bot is stopping'));
    await Promise.all(this.#following.values());
  }

  /** What there is to fix in the pull request that a task works on. If that has ended, the thread gives it up. */
  async feedback(task: Task, destination: Destination & { url: string }): Promise<Feedback> {
    const { ledger, settings } = this.#deps;
    const feedback = await this.#withGh(task, (gh) => feedbackOn(gh, destination.url, settings().mask));
    const { ended } = feedback;
    if (ended) await ledger.transaction((tx) => giveUp(tx, task, destination, ended));
    return feedback;
  }

  async #follow(task: Task): Promise<void> {
    const { ledger, settings, log } = this.#deps;
    const { signal } = this.#stopped;
    const { delivery, since = 0 } = task.artifact ?? {};
    const url = delivery?.url;
    if (!delivery || !url) return;
    const age = (): number => ledger.clock.now() - since;
    let before: CheckReport | undefined;
    for (let wait = PACE_MS.least; ; wait = Math.min(Math.max(age() * PACE_MS.shareOfAge, wait), PACE_MS.most)) {
      await pause(wait, signal);
      const report = await this.#withGh(task, (gh) => gh.pullRequest(url, CheckReport)).catch((error) => {
        log.debug({ task: task.id, error: settings().mask(messageOf(error)) }, 'could not read checks');
        return undefined;
      });
      if (signal.aborted) return;
      // Just after a push, GitHub may still report on the commit before.
      const current = report?.headRefOid === delivery.parent ? undefined : report;
      const checks = checksAfter(current, before, age());
      const ended = report && endingOf(report);
      if (await ledger.transaction((tx) => conclude(tx, task, delivery, checks, ended))) return;
      before = current;
    }
  }

  #withGh<T>({ workspace }: Task, use: (gh: Gh) => Promise<T>): Promise<T> {
    const deadline = { ms: CALL_MS, late: new Error('gh gave no answer in time'), outer: this.#stopped.signal };
    return withDeadline(deadline, (signal) => use(new Gh(this.#deps.newTree, workspace.path, signal)));
  }
}

/** How the checks stand, given this look at them, the one before, and the time since the push. */
export function checksAfter(report: CheckReport | undefined, before: CheckReport | undefined, age: number): Checks {
  const all = report?.statusCheckRollup ?? [];
  const failed = report ? failedIn(report).map(({ name }) => name) : [];
  const isComplete = all.length > 0 && all.every(({ state }) => state !== 'pending');
  const isLate = age > FOLLOW_MS;
  if (failed.length > 0 && (isComplete || isLate)) return { state: 'failed', failed };
  // Checks appear one by one, so the first to pass may not be all of them.
  const isSteady = age > FIRST_CHECK_MS || JSON.stringify(report) === JSON.stringify(before);
  if (isComplete && isSteady) return { state: 'passed' };
  if (report && all.length === 0 && age > FIRST_CHECK_MS) return { state: 'none' };
  return { state: isLate ? 'unfinished' : 'pending' };
}

/** Resolves with whether there is nothing more to follow. The checks after a later push are that push's to report. */
async function conclude(tx: Transaction, task: Task, delivery: Delivery, checks: Checks, ended?: Ending['how']) {
  const pushes = (await tx.threadTasks(task.id)).filter(({ artifact }) => artifact?.delivery?.url === delivery.url);
  const isNewest = lastDelivered(pushes)?.id === task.id;
  const isPending = checks.state === 'pending';
  if (isNewest && isPending && !ended) return false;
  await tx.apply(task.id, recordDelivery({ ...delivery, checks: isNewest && !isPending ? checks : undefined }));
  if (isNewest && ended) await giveUp(tx, task, deliveredTo(delivery), ended);
  return true;
}

async function giveUp(tx: Transaction, { id }: Task, destination: Destination, how: Ending['how']): Promise<void> {
  await tx.apply(id, recordEnding(destination, how));
  await updateRelated(tx, id);
}
