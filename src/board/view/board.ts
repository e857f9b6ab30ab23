import { spendOf, usageOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, joined, listed, say, type Text } from '../../model/text.ts';
import { type Admitted, endOf, type Turn } from '../../model/turn.ts';
import { lines, type Part, type Row, type View } from '../../model/view.ts';
import { dollars, stopwatch } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';
import { cancelAll } from './buttons.ts';
import { comparisonOf } from './comparison.ts';
import { chipOf } from './figures.ts';
import { type Moment, rowOf } from './row.ts';

const OBJECTIVE_CHARS = 200;

/** A turn's one message. */
export function boardOf(turn: Turn, moment: Moment): View {
  const { tasks } = turn;
  const distinct = (names: string[]): string => [...new Set(names)].join(', ');
  const title = joined([
    distinct(tasks.filter(({ parent }) => !parent).map(({ brief }) => brief.mode)),
    distinct(tasks.map(({ workspace }) => workspace.name)),
    chipOf(tasks),
  ]);
  const time = stopwatch((endOf(turn) ?? moment.now) - turn.startedAt);
  const buttons = cancelAll(turn);
  return {
    summary: title,
    parts: [
      ...lines([joined([title, time, totalText(tasks, moment)])], 'heading'),
      ...lines(banners(tasks), 'warning'),
      ...turn.requests.flatMap((request) => partsOf(request, turn, moment)),
      ...lines(
        [
          moment.needsMention &&
            tasks.some(isLive) &&
            say`To stop it, press Cancel, or mention me and say ${code('cancel')}.`,
        ],
        'muted',
      ),
      ...(buttons.length > 0 ? [{ kind: 'buttons' as const, buttons }] : []),
    ],
  };
}

function partsOf({ key, skipped }: Admitted, turn: Turn, moment: Moment): Part[] {
  const tasks = turn.tasks.filter(({ request, parent }) => request === key && !parent);
  if (tasks.length === 0) return [];
  const skippedAs = (why: string): string[] => skipped.filter((one) => one.why === why).map(({ harness }) => harness);
  const [unknown, missing] = [skippedAs('unknown'), skippedAs('not_installed')];
  return [
    ...lines([oneLine(tasks[0]?.brief.objective ?? '', OBJECTIVE_CHARS)], 'quote'),
    ...lines([unknown.length > 0 && say`Skipped, no such harness: ${listed(unknown, 8)}`], 'warning'),
    ...lines([missing.length > 0 && say`Skipped, not installed: ${listed(missing)}`], 'muted'),
    ...tasks.flatMap((task) => [rowOf(task, moment, tasks.length === 1), ...workerRows(task, turn, moment)]),
    ...comparisonOf(tasks),
  ];
}

/** Until the coordinator has ended, a person can stop a worker or read its diff, and no more. Afterwards, what it applied needs no buttons. */
function workerRows(coordinator: Task, { tasks }: Turn, moment: Moment): Row[] {
  return tasks
    .filter(({ parent }) => parent === coordinator.id)
    .map((worker) => {
      const row = rowOf(worker, moment, false);
      const isTaken = isLive(coordinator) || worker.artifact?.supersededBy?.as === 'applied';
      return isTaken ? { ...row, buttons: row.buttons.filter(({ action }) => /^(cancel|diff) /.test(action)) } : row;
    });
}

function banners(tasks: readonly Task[]): (Text | false)[] {
  const dangerous = tasks.filter(({ brief }) => brief.permission === 'danger').map(({ harness }) => harness);
  const bare = tasks.find(({ workspace }) => !workspace.git)?.workspace.name;
  return [
    dangerous.length > 0 &&
      say`${code('danger')}: no sandbox and no approvals for ${joined([...new Set(dangerous)], ', ')}`,
    bare !== undefined &&
      say`${code(bare)} is not a git repository: tasks change its files directly, one at a time, with no Integrate or Undo`,
  ];
}

/** A task that still runs adds what it has reported so far, and is not yet counted as unknown. */
function totalText(tasks: readonly Task[], { progress }: Moment): Text | false {
  const soFar = tasks
    .filter(isLive)
    .flatMap((task) => usageOf(task).costUsd ?? progress.activity(task.id)?.costUsd ?? []);
  const spend = spendOf(
    tasks.filter((task) => !isLive(task)),
    { usd: soFar.reduce((a, b) => a + b, 0), known: soFar.length, unknown: 0 },
  );
  return (
    spend.known > 0 && (spend.unknown > 0 ? say`${dollars(spend.usd)} + ${spend.unknown} unknown` : dollars(spend.usd))
  );
}
