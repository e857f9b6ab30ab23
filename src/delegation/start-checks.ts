import { budgetSpent } from '../model/coordination.ts';
import type { TaskFailure } from '../model/failure.ts';
import { isCheckOnly } from '../model/next-steps.ts';
import { OPERATOR } from '../model/operator.ts';
import { Refusal } from '../model/request.ts';
import { EMPTY_SCOPE } from '../model/scope.ts';
import { isLive } from '../model/task.ts';
import type { HarnessRegistry } from '../run/harness-registry.ts';
import { actorOf } from '../settings/access.ts';
import { byName, type Config, workspaceOf } from '../settings/config.ts';
import type { Found, LedgerReader } from '../store/reader.ts';
import { dollars } from '../util/format.ts';
import { checkConfined } from './admission/alerts.ts';
import { checkPrivileges } from './admission/brief.ts';

/** Why a queued task may never start, given what has happened and what the config says since it was admitted. */
export async function reasonNotToStart(
  ledger: LedgerReader,
  config: Config,
  found: Found,
): Promise<TaskFailure | undefined> {
  const { base, parent } = found.task;
  const ahead = base?.mustSucceed ? (await ledger.findTask(base.task))?.task : undefined;
  if (ahead && !isLive(ahead) && ahead.state !== 'succeeded') return { code: 'ahead_failed', detail: ahead.id };
  const coordinator = parent ? await ledger.findTask(parent) : undefined;
  if (coordinator && !isLive(coordinator.task)) return { code: 'coordinator_ended' };
  const overBudget = coordinator && budgetSpent(coordinator.task, coordinator.turn.tasks);
  if (overBudget) return overBudget;
  const { dailyBudgetUsd } = config.limits;
  if (dailyBudgetUsd !== undefined && (await ledger.spendToday()).usd >= dailyBudgetUsd) {
    return { code: 'daily_budget', detail: dollars(dailyBudgetUsd) };
  }
  return undefined;
}

/** The registry keeps a harness that a reload has removed, but only for the tasks that were running on it. */
export function lostHarness(config: Config, { task }: Found): TaskFailure | undefined {
  if (isCheckOnly(task) || byName(config.harnesses, task.harness)) return undefined;
  return { code: 'not_installed', detail: 'it is no longer in the config' };
}

/** Checks again that whoever asked for a task may have it run. A worker has the rights of its coordinator. */
export async function lostRights(
  ledger: LedgerReader,
  config: Config,
  found: Found,
  harnesses: Pick<HarnessRegistry, 'get'>,
): Promise<TaskFailure | undefined> {
  const { turn, task } = (found.task.parent && (await ledger.findTask(found.task.parent))) || found;
  const { thread } = turn;
  // A retry keeps the task's person, but it runs on the rights of whoever pressed Retry.
  const then = turn.requests.find(({ key }) => key === task.request)?.actor;
  const person = then?.person ?? task.person;
  const actor = person === OPERATOR.person ? OPERATOR : actorOf(thread.platform, person, config);
  if (!actor) return { code: 'access_lost' };
  const bound = config.workspaces.find(({ channels }) => channels.includes(thread.channel));
  const isElsewhere = bound !== undefined && bound !== workspaceOf(config, task.workspace);
  if (isElsewhere && then?.admin && !actor.admin) return { code: 'privilege_lost' };
  // Only `--resume` is judged by the thread's history, so an ordinary start reads nothing from the store.
  const state = task.brief.resume ? await ledger.thread(thread) : { thread, scope: EMPTY_SCOPE, turns: [] };
  try {
    checkPrivileges(task, actor, state, config);
    checkConfined(task, config, harnesses.get(task.harness)?.abilities.readonly);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return { code: 'privilege_lost', detail: error.message };
    throw error;
  }
}
