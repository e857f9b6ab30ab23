import type { Usage } from '../../../src/model/task.ts';

/** Adds one report to a run's totals. The share of the context is a level and not a count, so the newest one stands. */
export function addUsage(total: Usage, report: Usage): Usage {
  const sum = report.contextShare === undefined ? { ...total } : { ...total, contextShare: report.contextShare };
  for (const key of ['turns', 'costUsd', 'inputTokens', 'outputTokens'] as const) {
    if (report[key] !== undefined) sum[key] = (total[key] ?? 0) + report[key];
  }
  return sum;
}

/** `undefined` if the CLI gave no size for the context. */
export function contextShareOf(tokens: number, size: number | undefined): number | undefined {
  return size && size > 0 ? Math.min(1, tokens / size) : undefined;
}
