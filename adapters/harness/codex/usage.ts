import type { Usage } from '../../../src/model/task.ts';
import { BoundedMap } from '../shared/bounded-map.ts';
import type { Notification, TokenUsage } from './wire.ts';

const MAX_THREADS = 1000;

/** Adds up the model calls of this run, those of subagents included. Codex's own totals span the conversation. */
export class UsageCounter {
  readonly #turns = new BoundedMap<string>(MAX_THREADS);
  readonly #totals = new BoundedMap<number>(MAX_THREADS);
  #usage: Usage = {};

  /** The usage so far, if this notification is news of it. `main` is the run's own thread. */
  observe({ method, params }: Notification, main: string | undefined): Usage | undefined {
    if (method === 'turn/started') this.#turns.set(params.threadId, params.turn.id);
    if (method !== 'thread/tokenUsage/updated') return undefined;
    const { threadId, turnId, tokenUsage } = params;
    // Codex repeats its last report on a resume, and whenever it hears of rate limits.
    const isRepeat = this.#totals.get(threadId) === tokenUsage.total.totalTokens;
    this.#totals.set(threadId, tokenUsage.total.totalTokens);
    if (this.#turns.get(threadId) !== turnId) return undefined;
    if (!isRepeat) this.#usage = withCall(this.#usage, tokenUsage);
    if (threadId === main) this.#usage = withContext(this.#usage, tokenUsage);
    return this.#usage;
  }
}

function withCall(usage: Usage, { last }: TokenUsage): Usage {
  return {
    ...usage,
    turns: (usage.turns ?? 0) + 1,
    inputTokens: (usage.inputTokens ?? 0) + last.inputTokens,
    outputTokens: (usage.outputTokens ?? 0) + last.outputTokens,
  };
}

function withContext(usage: Usage, { last, modelContextWindow: window }: TokenUsage): Usage {
  return window > 0 ? { ...usage, contextShare: Math.min(1, last.totalTokens / window) } : usage;
}
