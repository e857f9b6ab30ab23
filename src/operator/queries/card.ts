import { askView } from '../../board/view/asks.ts';
import { openAsk, type Task } from '../../model/task.ts';
import type { Turn } from '../../model/turn.ts';
import type { Row, View } from '../../model/view.ts';
import type { Card } from '../../ports/queries.ts';
import { masked } from '../../util/mask.ts';
import { oneLine } from '../../util/strings.ts';
import type { OverviewParts } from './source.ts';

const TITLE_CHARS = 200;

/** The rows are taken from the board, so that a task has the same buttons wherever it is seen. */
export function cardsOf(turn: Turn, wanted: (task: Task) => boolean, parts: OverviewParts): Card[] {
  if (!turn.tasks.some(wanted)) return [];
  const rows = boardOf(turn, parts).parts.filter((part): part is Row => part.kind === 'row');
  return rows.flatMap((row) => {
    const task = turn.tasks.find(({ id }) => id === row.id);
    if (!task || !wanted(task)) return [];
    const { thread } = turn;
    return { thread, objective: titleOf(task, parts), harness: task.harness, row, asks: asksOf(task, parts) };
  });
}

/** The turn is masked first, since the board cuts long texts, and half a secret would no longer be recognised. */
export function boardOf(turn: Turn, { presenter, config }: OverviewParts): View {
  return presenter.view(masked(turn, config.mask));
}

/** For where the answer would be in the way. */
export function brief(card: Card): Card {
  return { ...card, row: { ...card.row, bodies: [] } };
}

export function asksOf(task: Task, { config }: OverviewParts): View[] {
  return openAsk(task) ? [askView(task, (task.asks?.length ?? 0) - 1, config.limits.approvalTimeout)] : [];
}

export function titleOf(task: Task | undefined, { config }: OverviewParts): string {
  return oneLine(config.mask(task?.brief.objective || (task?.brief.mode ?? '')), TITLE_CHARS);
}
