import { planFor } from '../../delegation/scheduler.ts';
import { holdsLane, type Task } from '../../model/task.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Config } from '../../settings/config.ts';

/** The queued tasks' ids in the order in which the scheduler will start them, if tasks end in the order they began. */
export function startOrder(live: readonly Turn[], config: Config): string[] {
  const turns = live.map((turn) => ({ ...turn, tasks: turn.tasks.map((task): Task => ({ ...task })) }));
  const tasks = tasksOf(turns);
  const running = tasks.filter(holdsLane).sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
  const order: string[] = [];
  let now = Math.max(
    ...tasks.map(({ queuedAt, startedAt = 0, endedAt = 0 }) => Math.max(queuedAt, startedAt, endedAt)),
  );
  for (;;) {
    for (const task of planFor(turns, config, () => true).start) {
      running.push(Object.assign(task, { state: 'running', phase: 'working', startedAt: ++now } as const));
      order.push(task.id);
    }
    const ending = running.shift();
    if (!ending) return order;
    Object.assign(ending, { state: 'succeeded', phase: 'done', endedAt: ++now } as const);
  }
}
