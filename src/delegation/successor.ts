import { budgetLeft } from '../model/coordination.ts';
import { chainOf } from '../model/lineage.ts';
import { fixingDue } from '../model/next-steps.ts';
import type { Task } from '../model/task.ts';
import { TERMINAL } from '../model/thread.ts';
import { byName, type Config, sandboxOf, workspaceOf } from '../settings/config.ts';
import type { Found } from '../store/reader.ts';
import type { Draft } from './admission/draft.ts';
import { aboutTheSame } from './admission/follow-up.ts';
import { retryOf } from './admission/retry.ts';

/** A task that keeps bringing the bot down must not do so for ever. */
const MOST_RESUMES = 2;

export interface Circumstances {
  config: Config;
  /** The task ended because the bot was stopping, or had been killed. */
  isRestart?: boolean;
}

/** The task that goes on by itself with one that has just settled, if the config asks for one. */
export function successorOf(found: Found, circumstances: Circumstances): Draft | undefined {
  const next = goingOn(found, circumstances);
  // Nobody has asked for this task, so it has only what is left of the budget.
  const budgetUsd = budgetLeft(found.task, found.turn.tasks);
  if (!next || budgetUsd === undefined) return next;
  return budgetUsd > 0 ? { ...next, brief: { ...next.brief, budgetUsd } } : undefined;
}

function goingOn({ turn, task }: Found, { config, isRestart }: Circumstances): Draft | undefined {
  // A worker's next step is for its coordinator to decide.
  if (task.cancelledBy || task.parent || task.retriedAs) return undefined;
  const { tasks } = turn;
  const { workspace } = task;
  const harness = fallbackFor(task, tasks, config);
  if (harness) return { ...retryOf(task, { harness, workspace }, { config, tasks }), retryFor: 'quota' };

  const resumes = chainOf(task, tasks).filter(({ retryFor }) => retryFor === 'restart').length;
  // Whoever waited at a terminal has gone with the bot, and could neither see the task nor cancel it.
  const mayResume = task.brief.permission !== 'danger' && turn.thread.platform !== TERMINAL && resumes < MOST_RESUMES;
  if (!isRestart || !config.resumeAfterRestart || !mayResume) return undefined;
  const resumed: Draft = { ...retryOf(task, task, { config, tasks }), retryFor: 'restart' };
  if (task.state === 'interrupted') return resumed;
  // An attempt is still due if the restart came while the check ran on the base.
  const isAttemptDue = fixingDue(task, tasks, workspaceOf(config, workspace)?.fixAttempts) !== undefined;
  if (task.state !== 'succeeded' || (task.verification?.result !== 'stopped' && !isAttemptDue)) return undefined;
  const follows = { task: task.id, as: 'verify' } as const;
  return { ...resumed, brief: { ...aboutTheSame(task.brief), follows } };
}

/** The next harness of `defaults.fallback` that has not had this work. One that cannot start is passed over too. */
function fallbackFor(task: Task, tasks: readonly Task[], config: Config): string | undefined {
  const code = task.failure?.code;
  const cannotStart = task.retryFor === 'quota' && (code === 'not_installed' || code === 'not_logged_in');
  if (code !== 'rate_limited' && !cannotStart) return undefined;
  // Only a sandbox would hold every harness to a triggered task's permission.
  if (task.brief.information?.isAlert && !sandboxOf(config, task.workspace)) return undefined;
  // The other candidates of its fan-out have had it too, and so have those that took over from them.
  const requestOf = (one: Task): string | undefined => chainOf(one, tasks).at(-1)?.request;
  const atThisWork = tasks.filter((other) => requestOf(other) === requestOf(task));
  return config.defaults.fallback
    .flatMap((name) => byName(config.harnesses, name)?.name ?? [])
    .find((name) => !atThisWork.some(({ harness }) => harness === name));
}
