import { spendOf, usageOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, joined, listed, say, type Text } from '../../model/text.ts';
import { type Admitted, endOf, isOpen, type Turn } from '../../model/turn.ts';
import { lines, type Part, type Row, type View } from '../../model/view.ts';
import { stopwatch } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';
import { cancelAll } from './buttons.ts';
import { comparisonOf } from './comparison.ts';
import { modelText, spendText, stateCounts } from './figures.ts';
import { type BoardContext, rowOf } from './row.ts';
import { summaryOf } from './summary.ts';

const OBJECTIVE_CHARS = 200;

/** The one message that shows a turn. */
export function boardOf(turn: Turn, context: BoardContext): View {
  const { tasks } = turn;
  const time = stopwatch((endOf(turn) ?? context.now) - turn.startedAt);
  const buttons = cancelAll(turn);
  const cancelHint =
    context.needsMention && isOpen(turn) && say`To stop it, press Cancel, or mention me and say ${code('cancel')}.`;
  return {
    summary: summaryOf(turn),
    parts: [
      ...lines([tasks.length > 1 && joined([stateCounts(tasks), time])], 'heading'),
      ...lines(banners(tasks), 'warning'),
      ...turn.requests.flatMap((request) => requestParts(request, turn, context)),
      ...lines([cancelHint, footerText(turn, context)], 'muted'),
      ...(buttons.length > 0 ? [{ kind: 'buttons' as const, buttons }] : []),
    ],
  };
}

function requestParts({ key, skipped }: Admitted, turn: Turn, context: BoardContext): Part[] {
  const tasks = turn.tasks.filter(({ request, parent }) => request === key && !parent);
  const [first] = tasks;
  if (!first) return [];
  const skippedAs = (why: string): string[] => skipped.filter((one) => one.why === why).map(({ harness }) => harness);
  const [unknown, missing] = [skippedAs('unknown'), skippedAs('not_installed')];
  return [
    ...lines([oneLine(first.brief.objective, OBJECTIVE_CHARS)], 'quote'),
    ...lines([unknown.length > 0 && say`Skipped, no such agent: ${listed(unknown, 8)}`], 'warning'),
    ...lines([missing.length > 0 && say`Skipped, not installed: ${listed(missing)}`], 'muted'),
    ...tasks.flatMap((task) => [
      rowOf(task, context, tasks.length === 1, turn.tasks),
      ...workerRows(task, turn, context),
    ]),
    ...comparisonOf(tasks),
  ];
}

/** A worker offers only Cancel and Diff while its coordinator is live, and once the coordinator has applied its changes. */
function workerRows(coordinator: Task, { tasks }: Turn, context: BoardContext): Row[] {
  return tasks
    .filter(({ parent }) => parent === coordinator.id)
    .map((worker) => {
      const row = rowOf(worker, context, false, tasks);
      const isLimited = isLive(coordinator) || worker.artifact?.supersededBy?.as === 'applied';
      return isLimited ? { ...row, buttons: row.buttons.filter(({ action }) => /^(cancel|diff) /.test(action)) } : row;
    });
}

function banners(tasks: readonly Task[]): (Text | false)[] {
  const dangerous = tasks.filter(({ brief }) => brief.permission === 'danger').map(({ harness }) => harness);
  const withoutGit = tasks.find(({ workspace }) => !workspace.git)?.workspace.name;
  return [
    dangerous.length > 0 &&
      say`${code('danger')}: no sandbox and no approvals for ${joined([...new Set(dangerous)], ', ')}`,
    withoutGit !== undefined &&
      say`${code(withoutGit)} is not a git repository: tasks change its files directly, one at a time, with no Integrate or Undo`,
  ];
}

/** The small print of the whole turn, which comes last since nobody has to act on it. */
function footerText(turn: Turn, context: BoardContext): Text {
  const { tasks } = turn;
  const [only] = tasks.length === 1 && !context.detailed ? tasks : [];
  const distinct = (names: string[]): string => [...new Set(names)].join(', ');
  return joined([
    distinct(tasks.filter(({ parent }) => !parent).map(({ brief }) => brief.mode)),
    distinct(tasks.map(({ workspace }) => workspace.name)),
    only && modelText(only),
    totalText(turn, context),
  ]);
}

/** The turn's cost. A live task adds what it has reported so far, and does not yet count as unknown. */
function totalText(turn: Turn, { progress }: BoardContext): Text | false {
  const soFar = turn.tasks
    .filter(isLive)
    .flatMap((task) => usageOf(task).costUsd ?? progress.activity(task.id)?.costUsd ?? []);
  const spend = spendOf(
    turn.tasks.filter((task) => !isLive(task)),
    { usd: soFar.reduce((a, b) => a + b, 0), known: soFar.length, unknown: 0 },
  );
  if (turn.tasks.length === 1 || isOpen(turn)) return spend.known > 0 && spendText(spend);
  return spend.known + spend.unknown > 0 && say`Total spend: ${spendText(spend)}`;
}
