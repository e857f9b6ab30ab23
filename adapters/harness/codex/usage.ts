import type { Usage } from '../../../src/model/task.ts';
import { BoundedMap } from '../shared/bounded-map.ts';
import { addUsage, contextShareOf } from '../shared/usage.ts';
import type { Notification } from './wire.ts';

const MAX_THREADS = 1000;

/** Adds up the model calls of this run, those of subagents included. Codex's own totals span the conversation. */
export class UsageCounter {
  readonly #turns = new BoundedMap<string>(MAX_THREADS);
  readonly #totals = new BoundedMap<number>(MAX_THREADS);
  #usage: Usage = {};

  /** The usage so far, if this notification reports on it. `main` is the id of the run's own Codex thread. */
  observe({ method, params }: Notification, main: string | undefined): Usage | undefined {
    if (method === 'turn/started') this.#turns.set(params.threadId, params.turn.id);
    if (method !== 'thread/tokenUsage/updated') return undefined;
    const { threadId, turnId, tokenUsage } = params;
    // Codex repeats its last report on a resume, and whenever it hears of rate limits.
    const isRepeat = this.#totals.get(threadId) === tokenUsage.total.totalTokens;
    this.#totals.set(threadId, tokenUsage.total.totalTokens);
    if (this.#turns.get(threadId) !== turnId) return undefined;
    const { inputTokens, outputTokens, totalTokens } = tokenUsage.last;
    const contextShare = threadId === main ? contextShareOf(totalTokens, tokenUsage.modelContextWindow) : undefined;
    this.#usage = addUsage(this.#usage, { ...(!isRepeat && { turns: 1, inputTokens, outputTokens }), contextShare });
    return this.#usage;
  }
}
