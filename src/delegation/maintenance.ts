import pLimit from 'p-limit';
import { collectGarbage, type GarbageDeps } from '../lanes/gc/collect.ts';
import { withExpiry } from '../lanes/gc/expiry.ts';
import { isLive } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { GarbageReport } from '../ports/gc.ts';
import { messageOf } from '../util/strings.ts';
import { after, withDeadline } from '../util/timers.ts';
import { type HistoryDeps, pruneHistory } from './history.ts';

interface Deps extends GarbageDeps, HistoryDeps {}

/** Resizing the pool waits this long, so that it slows neither a harness's start nor the board with its result. */
const RESIZE_DELAY_MS = 1000;
const FIRST_GC_MS = 60_000;
const GC_INTERVAL_MS = 3_600_000;
/** Automatic clean-up removes a lane after 7 idle days, so that lanes outlast a weekend or a short holiday. */
const UNUSED_MS = 7 * 86_400_000;

/** Removes surplus lanes and collects garbage, one job at a time. An idle bot schedules no jobs. */
export class Maintenance {
  readonly #deps: Deps;
  readonly #oneAtATime = pLimit(1);
  readonly #stopping = new AbortController();
  readonly #tasksInLanes = new Set<string>();
  #resizeTimer: NodeJS.Timeout | undefined;
  #gcTimer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  start(): void {
    this.#deps.ledger.subscribe((turn) => this.#onChange(turn));
    this.#scheduleGc(FIRST_GC_MS);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the bot is stopping'));
    clearTimeout(this.#resizeTimer);
    clearTimeout(this.#gcTimer);
    await this.#oneAtATime(() => {});
  }

  collectGarbage({ dryRun }: { dryRun: boolean }): Promise<GarbageReport> {
    return this.#oneAtATime(() => this.#collect({ dryRun, signal: this.#stopping.signal }));
  }

  #collect(options: { dryRun: boolean; unusedMs?: number; signal: AbortSignal }): Promise<GarbageReport> {
    return withExpiry(this.#deps, options.signal, async (expiry) => {
      const report = await collectGarbage(this.#deps, expiry, options);
      // What could not be collected must stay on record, or no later collection would know that it may go.
      return { ...report, turns: report.errors.length > 0 ? 0 : await pruneHistory(this.#deps, expiry, options) };
    });
  }

  #onChange({ tasks }: Turn): void {
    for (const task of tasks) {
      const entered = isLive(task) && task.origin !== undefined && !this.#tasksInLanes.has(task.id);
      const left = !isLive(task) && this.#tasksInLanes.delete(task.id);
      if (entered) this.#tasksInLanes.add(task.id);
      if (entered || left) this.#resizeTimer ??= this.#schedule(RESIZE_DELAY_MS, (signal) => this.#resizePool(signal));
    }
    this.#scheduleGc(GC_INTERVAL_MS);
  }

  #scheduleGc(ms: number): void {
    this.#gcTimer ??= this.#schedule(ms, async (signal) => {
      this.#gcTimer = undefined;
      const { bytes, turns, errors } = await this.#collect({ dryRun: false, unusedMs: UNUSED_MS, signal });
      this.#deps.log[errors.length > 0 ? 'warn' : 'debug']({ bytes, turns, errors }, 'collected garbage');
    });
  }

  #schedule(ms: number, job: (signal: AbortSignal) => Promise<void>): NodeJS.Timeout {
    const { signal } = this.#stopping;
    const run = () => this.#oneAtATime(() => (signal.aborted ? undefined : job(signal)));
    return after(ms, () => void run().catch((error) => this.#warn(error))).unref();
  }

  async #resizePool(outer: AbortSignal): Promise<void> {
    const { settings, pool } = this.#deps;
    this.#resizeTimer = undefined;
    const deadline = { ms: settings().limits.setupTimeout, late: new Error('too slow'), outer };
    for (const lane of await pool.surplus()) {
      await withDeadline(deadline, (signal) => pool.remove(lane, signal)).catch((error) => this.#warn(error));
    }
  }

  #warn(error: unknown): void {
    if (!this.#stopping.signal.aborted) this.#deps.log.warn({ error: messageOf(error) }, 'lane maintenance failed');
  }
}
