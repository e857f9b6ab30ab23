import pLimit from 'p-limit';
import { collectGarbage, type GarbageParts } from '../lanes/gc/collect.ts';
import { isLive, type Task } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { GarbageReport } from '../ports/gc.ts';
import { messageOf } from '../util/strings.ts';
import { after, pause, withDeadline } from '../util/timers.ts';

/** Long enough not to slow the start of a harness, or the board that shows its result. */
const SETTLE_MS = 1000;
const FIRST_COLLECTION_MS = 60_000;
const COLLECTION_GAP_MS = 3_600_000;
/** Unasked, a lane is kept over a weekend and a short holiday. */
const UNUSED_MS = 7 * 86_400_000;

/** The work that nobody waits for: spares, surplus lanes and garbage. One job at a time, each woken by a task. */
export class Maintenance {
  readonly #parts: GarbageParts;
  readonly #oneAtATime = pLimit(1);
  readonly #stopping = new AbortController();
  /** By workspace, the latest task that was given a lane since the last round. */
  readonly #recent = new Map<string, Task>();
  readonly #seen = new Set<string>();
  #round: NodeJS.Timeout | undefined;
  #collection: NodeJS.Timeout | undefined;

  constructor(parts: GarbageParts) {
    this.#parts = parts;
  }

  start(): void {
    this.#parts.ledger.subscribe((turn) => this.#notice(turn));
    this.#collectIn(FIRST_COLLECTION_MS);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the bot is stopping'));
    clearTimeout(this.#round);
    clearTimeout(this.#collection);
    await this.#oneAtATime(() => {});
  }

  collectGarbage({ dryRun }: { dryRun: boolean }): Promise<GarbageReport> {
    return this.#oneAtATime(() => collectGarbage(this.#parts, { dryRun, signal: this.#stopping.signal }));
  }

  #notice({ tasks }: Turn): void {
    for (const task of tasks) {
      const entered = isLive(task) && task.origin !== undefined && !this.#seen.has(task.id);
      const left = !isLive(task) && this.#seen.delete(task.id);
      if (entered) this.#seen.add(task.id);
      if (entered) this.#recent.set(task.workspace.name, task);
      if (entered || left) this.#round ??= after(SETTLE_MS, () => this.#later(() => this.#tend())).unref();
    }
    this.#collectIn(COLLECTION_GAP_MS);
  }

  #collectIn(ms: number): void {
    const collect = async (signal: AbortSignal): Promise<void> => {
      this.#collection = undefined;
      const { bytes, errors } = await collectGarbage(this.#parts, { dryRun: false, unusedMs: UNUSED_MS, signal });
      this.#parts.log[errors.length > 0 ? 'warn' : 'debug']({ bytes, errors }, 'collected garbage');
    };
    this.#collection ??= after(ms, () => this.#later(collect)).unref();
  }

  #later(job: (signal: AbortSignal) => Promise<void>): void {
    const { signal } = this.#stopping;
    void this.#oneAtATime(() => (signal.aborted ? undefined : job(signal))).catch((error) => this.#complain(error));
  }

  async #tend(): Promise<void> {
    const { config, workspaces } = this.#parts;
    const tasks = [...this.#recent.values()];
    this.#recent.clear();
    this.#round = undefined;
    const deadline = { ms: config.limits.setupTimeout, late: new Error('too slow'), outer: this.#stopping.signal };
    const attempt = (job: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> =>
      withDeadline(deadline, job).catch((error) => this.#complain(error));
    for (const task of tasks) await attempt((signal) => this.#makeSpare(task, signal));
    for (const lane of await workspaces.pool.surplus()) await attempt((signal) => workspaces.pool.remove(lane, signal));
  }

  async #makeSpare({ workspace, origin }: Task, signal: AbortSignal): Promise<void> {
    const { lanes, workspaces } = this.#parts;
    const repo = await workspaces.repository(workspace);
    const slot = await workspaces.pool.reserveSpare(workspace.name, repo);
    if (!slot || !origin) return;
    const isStillSpare = async (): Promise<boolean> => (await workspaces.pool.all()).some((lane) => lane.slot === slot);
    await lanes.makeSpare(repo, slot.top, origin.checkpoint.commit, signal);
    await pause(SETTLE_MS, signal);
    if (await isStillSpare()) await lanes.refresh(repo, slot.top, signal);
  }

  #complain(error: unknown): void {
    if (!this.#stopping.signal.aborted) this.#parts.log.warn({ error: messageOf(error) }, 'could not tend the lanes');
  }
}
