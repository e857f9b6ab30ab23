import { WORKERS } from '../storm/requests.ts';
import { isLive } from '../world/boards.ts';
import type { Stage } from '../world/stage.ts';
import type { Evidence, Finding } from './checks.ts';

/** Each worker that a coordinator was told of stands under it, and none stands there that it did not ask for. */
export function* workers({ rows, runsOf }: Evidence, told: ReturnType<Stage['workers']>): Generator<Finding> {
  for (const row of rows) {
    const found = (why: string): Finding => ['workers orphaned or doubled', `${row.id} ${why}`];
    const runs = runsOf(row.id);
    const under = rows.filter(({ coordinator }) => coordinator === row.id);
    if (under.length > WORKERS * runs.length) yield found(`has ${under.length} workers from ${runs.length} runs`);
    for (const { taskId } of told.filter(({ run }) => runs.some(({ marker }) => marker === run))) {
      if (!under.some(({ id }) => id === taskId)) yield found(`was given ${taskId}, which is not under it`);
    }
    if (!isLive(row) && under.some(isLive)) yield found('has ended, and a worker has not');
  }
}
