import { z } from 'zod';
import type { Task, Usage } from './task.ts';

/** `known` and `unknown` count the tasks that did and did not report a cost. */
export const Spend = z.object({ usd: z.number(), known: z.number(), unknown: z.number() });
export type Spend = z.infer<typeof Spend>;

export const NO_SPEND: Spend = { usd: 0, known: 0, unknown: 0 };

export function spendOf(tasks: readonly Task[], before: Spend = NO_SPEND): Spend {
  const ran = tasks.filter((task) => task.runs.length > 0);
  const costs = ran.flatMap((task) => usageOf(task).costUsd ?? []);
  return {
    usd: costs.reduce((a, b) => a + b, before.usd),
    known: before.known + costs.length,
    unknown: before.unknown + ran.length - costs.length,
  };
}

export function usageOf(task: Task): Usage {
  const sum = (field: keyof Usage): number | undefined => {
    const reported = task.runs.flatMap((run) => run.usage[field] ?? []);
    return reported.length > 0 ? reported.reduce((a, b) => a + b) : undefined;
  };
  return {
    costUsd: sum('costUsd'),
    turns: sum('turns'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    contextShare: task.runs.at(-1)?.usage.contextShare,
  };
}

/** The host's calendar day. */
export function dayOf(at: number): string {
  const date = new Date(at);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, '0')).join('-');
}

/** A cost counts on the day when it became known. */
export function spentOn(task: Task, now: number): string {
  return dayOf(task.endedAt ?? now);
}
