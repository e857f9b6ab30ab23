import type { PlanItem } from '../../model/progress.ts';
import { joined, say } from '../../model/text.ts';
import { type Line, lines } from '../../model/view.ts';
import { oneLine } from '../../util/strings.ts';

const ITEMS_SHOWN = 5;
const ITEM_CHARS = 80;
/** None of them is a row's mark, since the agent alone vouches for its list. */
const MARKS: Record<PlanItem['state'], string> = { done: '●', active: '◐', pending: '○' };

/** The agent's to-do list: a few items around the one at hand or, where room is short, only that one. */
export function planLines(plan: readonly PlanItem[], hasRoom: boolean): Line[] {
  const count = say`${plan.filter(({ state }) => state === 'done').length} of ${plan.length} done`;
  const current = plan.find(({ state }) => state === 'active') ?? plan.find(({ state }) => state === 'pending');
  if (!hasRoom) return lines([joined([count, current && oneLine(current.text, ITEM_CHARS)])], 'muted');
  const at = current ? plan.indexOf(current) : plan.length;
  const first = Math.max(0, Math.min(at - 1, plan.length - ITEMS_SHOWN));
  const items = plan
    .slice(first, first + ITEMS_SHOWN)
    .map(({ state, text }) => `${MARKS[state]} ${oneLine(text, ITEM_CHARS)}`);
  return lines([plan.length > ITEMS_SHOWN && count, ...items], 'muted');
}
