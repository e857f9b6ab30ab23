import type { Usage } from '../../../src/model/task.ts';
import type { Totals } from './preset.ts';
import type { Tokens, UsageUpdate } from './wire.ts';

export const NOTHING: Totals = { costUsd: 0, inputTokens: 0, outputTokens: 0 };

/** Agents count by conversation. This run's share of a figure is known only if its value at the start is. */
export interface Meter {
  start: Totals;
  now: Totals;
  contextShare?: number;
}

export function withUpdate(meter: Meter, { used, size, cost }: UsageUpdate): Meter {
  return {
    ...meter,
    now: { ...meter.now, costUsd: cost?.amount ?? meter.now.costUsd },
    contextShare: used > 0 && size > 0 ? Math.min(1, used / size) : meter.contextShare,
  };
}

export function totalsOf(tokens: Tokens): Totals {
  const { inputTokens, outputTokens, totalTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens } = tokens;
  // Agents disagree on what the input and the output include. The total shows what was counted apart.
  const cached = cachedReadTokens + cachedWriteTokens;
  const isCacheApart = totalTokens >= inputTokens + outputTokens + cached;
  return { inputTokens: inputTokens + (isCacheApart ? cached : 0), outputTokens: outputTokens + thoughtTokens };
}

/** A figure of zero is left out too: it is what agents report for a model whose price they do not know. */
export function usageOf({ start, now, contextShare }: Meter): Usage {
  const usage: Usage = contextShare === undefined ? {} : { contextShare };
  for (const key of ['costUsd', 'inputTokens', 'outputTokens'] as const) {
    const [before, after] = [start[key], now[key]];
    if (before !== undefined && after !== undefined && after > before) usage[key] = after - before;
  }
  return usage;
}
