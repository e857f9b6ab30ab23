import { waitReasonText } from '../../model/progress.ts';
import { Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import type { Turn } from '../../model/turn.ts';
import type { Limits } from '../../settings/schema.ts';
import type { LedgerReader } from '../../store/reader.ts';
import { dollars } from '../../util/format.ts';
import type { Plan } from '../scheduler.ts';

/** Refuses a request that would overfill its board, or that comes when the day's budget is spent. */
export async function checkLimits(
  { tasksPerTurn, dailyBudgetUsd }: Limits,
  ledger: LedgerReader,
  open: Turn | undefined,
  wanted: number,
): Promise<void> {
  // A message that no run has taken yet may still become a task.
  const untaken = open?.tasks.flatMap(({ steers = [] }) => steers).filter(({ state }) => state === 'waiting');
  const total = (open?.tasks.length ?? 0) + (untaken?.length ?? 0) + wanted;
  if (total > tasksPerTurn) {
    const advice = open ? say`Ask again when its tasks have ended.` : say`Name fewer agents.`;
    const limit = say`A board holds ${tasksPerTurn} tasks (${code('limits.tasksPerTurn')})`;
    throw new Refusal('limit', say`${limit}, and this would make ${total}. ${advice}`);
  }
  if (dailyBudgetUsd === undefined) return;
  const { usd } = await ledger.spendToday();
  if (usd >= dailyBudgetUsd) {
    const spent = say`${dollars(usd)} of ${dollars(dailyBudgetUsd)}, ${code('limits.dailyBudgetUsd')}`;
    throw new Refusal('limit', say`Today's budget is spent (${spent}). It starts again at midnight on the host.`);
  }
}

/** For `--no-queue`: refuses the request if any of its tasks would have to wait. */
export function checkStartsNow(tasks: readonly Task[], { waits }: Plan): void {
  for (const { id, harness } of tasks) {
    const wait = waits.get(id);
    if (!wait) continue;
    const why = waitReasonText(wait.why, harness);
    throw new Refusal(
      'busy',
      say`Nothing was started, because ${harness} would have to wait: ${why}. Leave out ${code('--no-queue')} to queue it.`,
    );
  }
}
