import { statusView } from '../../board/view/status.ts';
import { busySlots, holdsLane, isQuarantined, offers, type Task, usesSlot } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Status, TaskEntry } from '../../ports/operator.ts';
import type { Bot, Context, Response } from './context.ts';

export async function status(context: Context): Promise<Response> {
  return { later: statusOf(context).then((state) => ({ reply: statusView(state) })) };
}

/** The status may be shown in any channel, so it gives the ids of tasks and never their text. */
export async function statusOf({ settings, ledger, manager }: Bot): Promise<Status> {
  const config = settings();
  const versions = await Promise.all(config.harnesses.map(({ name }) => manager.harnesses.version(name)));
  const live = tasksOf(ledger.live());
  const running = live.filter(holdsLane);
  const pending: Task[] = [];
  for await (const turn of ledger.turns('pending')) pending.push(...turn.tasks.filter((t) => offers(t, 'pending')));
  return {
    harnesses: config.harnesses.map(({ name, maxConcurrent }, index) => ({
      name,
      installed: versions[index] !== undefined,
      version: versions[index] || undefined,
      unverified: manager.harnesses.get(name)?.abilities.unverified,
      running: running.filter((task) => task.harness === name && usesSlot(task)).length,
      maxConcurrent,
    })),
    slots: { busy: busySlots(live), total: config.limits.concurrent },
    running: running.map(entryOf),
    queued: live.filter(({ state }) => state === 'queued').map(entryOf),
    pending: pending.map(entryOf),
    spendToday: { ...(await ledger.spendToday()), budgetUsd: config.limits.dailyBudgetUsd },
  };
}

function entryOf(task: Task): TaskEntry {
  const { id, harness, workspace, queuedAt, startedAt, endedAt, artifact } = task;
  const since = new Date(endedAt ?? startedAt ?? queuedAt).toISOString();
  return {
    id,
    harness,
    workspace: workspace.name,
    since,
    files: artifact?.files,
    quarantined: isQuarantined(task) || undefined,
  };
}
