import type { Usage } from '../../../src/model/task.ts';
import { addUsage, contextShareOf } from '../shared/usage.ts';
import type { Totals } from './preset.ts';
import type { Tokens, UsageUpdate } from './wire.ts';

const ZERO: Totals = { costUsd: 0, inputTokens: 0, outputTokens: 0 };

/** Agents count by conversation. This run's share of a figure is known only if its value at the start is. */
export class UsageCounter {
  start: Totals;
  now: Totals = {};
  #contextShare: number | undefined;

  constructor(isResumed: boolean) {
    this.start = isResumed ? {} : ZERO;
  }

  onUpdate({ used, size, cost }: UsageUpdate): void {
    if (cost) this.now = { ...this.now, costUsd: cost.amount };
    if (used > 0) this.#contextShare = contextShareOf(used, size) ?? this.#contextShare;
  }

  onResult(tokens: Tokens, isPerPrompt: boolean | undefined): void {
    const { inputTokens: input, outputTokens: output, totalTokens, thoughtTokens } = tokens;
    // Agents disagree on whether the input includes cached tokens. The total shows whether they were counted apart.
    const cached = tokens.cachedReadTokens + tokens.cachedWriteTokens;
    const inputTokens = totalTokens >= input + output + cached ? input + cached : input;
    const counted = { inputTokens, outputTokens: output + thoughtTokens };
    this.now = isPerPrompt ? addUsage(this.now, counted) : { ...this.now, ...counted };
    if (isPerPrompt) this.start = { ...ZERO, costUsd: this.start.costUsd };
  }

  /** A figure of zero is left out too: it is what agents report for a model whose price they do not know. */
  ofThisRun(): Usage {
    const usage: Usage = this.#contextShare === undefined ? {} : { contextShare: this.#contextShare };
    for (const key of ['costUsd', 'inputTokens', 'outputTokens'] as const) {
      const [before, after] = [this.start[key], this.now[key]];
      if (before !== undefined && after !== undefined && after > before) usage[key] = after - before;
    }
    return usage;
  }
}
