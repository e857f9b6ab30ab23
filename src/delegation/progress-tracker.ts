import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Activity, Holdup, Progress, Wait } from '../model/progress.ts';

/** A harness can print thousands of lines a second, so changes are announced in batches. */
const BATCH_MS = 100;

/** What running tasks are doing, and why queued ones wait. It is kept in memory only. */
export class ProgressTracker extends EventEmitter<{ change: [ReadonlySet<string>] }> implements Progress {
  readonly #activities = new Map<string, Activity>();
  readonly #holdups = new Map<string, Holdup>();
  #waits: ReadonlyMap<string, Wait> = new Map();
  #changed = new Set<string>();

  activity(task: string): Activity | undefined {
    return this.#activities.get(task);
  }

  wait(task: string): Wait | undefined {
    return this.#waits.get(task);
  }

  holdup(task: string): Holdup | undefined {
    return this.#holdups.get(task);
  }

  setHoldup(task: string, holdup: Holdup | undefined): void {
    if (holdup === this.#holdups.get(task)) return;
    if (holdup) this.#holdups.set(task, holdup);
    else this.#holdups.delete(task);
    this.#announce(task);
  }

  setActivity(task: string, activity: Activity): void {
    this.#activities.set(task, activity);
    this.#announce(task);
  }

  forget(task: string): void {
    this.#activities.delete(task);
  }

  setWaits(waits: ReadonlyMap<string, Wait>): void {
    for (const [task, wait] of waits) if (!isDeepStrictEqual(wait, this.#waits.get(task))) this.#announce(task);
    this.#waits = waits;
  }

  #announce(task: string): void {
    if (this.#changed.size === 0) {
      setTimeout(() => {
        const changed = this.#changed;
        this.#changed = new Set();
        this.emit('change', changed);
      }, BATCH_MS).unref();
    }
    this.#changed.add(task);
  }
}
