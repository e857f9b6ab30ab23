import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { filterAsync } from '../git/paths.ts';
import type { Repository } from '../git/repository.ts';
import { isAbandoned } from '../lanes/pool/policy.ts';
import type { PoolEntry } from '../lanes/records.ts';
import { wouldSkipSetup } from '../lanes/setup/provision.ts';
import { saveIndex } from '../lanes/worktree/saved-index.ts';
import { isLive, type Task } from '../model/task.ts';
import { pointersInto } from '../process/installs.ts';
import { resolveLinks, textOf } from '../process/paths.ts';
import type { Ledger } from '../store/ledger.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { pause, withDeadline } from '../util/timers.ts';
import { makeSpare, recoverSpare, type SpareDeps, type Template, UnfitSetup } from './spare.ts';

interface Deps extends SpareDeps {
  ledger: Ledger;
}

/** A spare is begun once the task's harness has been launched, and an index once the board has its result. */
const DELAY_MS = { spare: 100, index: 500 };

/** Does in the background what the next task would wait for: it makes spares, and indexes the lanes that are at rest. */
export class Warmer {
  readonly #deps: Deps;
  readonly #stopping = new AbortController();
  readonly #oneSpareAtATime = pLimit(1);
  readonly #jobs = new Set<Promise<void>>();
  /** By workspace. */
  readonly #templates = new Map<string, Template>();
  /** By workspace, a set-up command whose work a spare has turned out not to keep. */
  readonly #unfit = new Map<string, string>();
  /** The live tasks that have a lane, each with its repository. */
  readonly #inLanes = new Map<string, Repository>();
  #isStarted = false;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Call it before any task starts. */
  async recover(): Promise<void> {
    const { poolEntries } = this.#deps.lanes.records;
    await Promise.all(poolEntries.map((entry) => recoverSpare(this.#deps, entry).catch((error) => this.#warn(error))));
  }

  start(): void {
    this.#isStarted = true;
    this.#deps.ledger.subscribe(({ tasks }) => {
      for (const { id, origin } of tasks.filter((task) => !isLive(task))) {
        const repo = this.#inLanes.get(id);
        if (this.#inLanes.delete(id) && repo && origin) this.#indexSoon(repo, origin.worktree, 'idle');
      }
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the bot is stopping'));
    await Promise.all(this.#jobs);
  }

  /** Call it when a task's lane is ready. `setup` is the workspace's, as that task had it. */
  follow(task: Task, repo: Repository, setup: string | undefined): void {
    const { id, workspace, origin } = task;
    if (!this.#isStarted || !origin) return;
    this.#inLanes.set(id, repo);
    const plain = { workspace, repo, commit: origin.checkpoint.commit };
    if (startsFromBase(task)) this.#templates.set(workspace.name, { ...plain, setup });
    this.#fillSoon(plain, dirname(origin.worktree));
  }

  /** `plain` is for when no set-up may run. */
  #fillSoon(plain: Template, lanesFolder: string): void {
    const fill = async (): Promise<void> => {
      const known = this.#templates.get(plain.workspace.name);
      const isUsable = known?.workspace.path === plain.workspace.path && this.#maySetUp(known, lanesFolder);
      const template = isUsable ? known : plain;
      await this.#fill(template).catch((error) => {
        if (template.setup === undefined) throw error;
        this.#warn(error);
        if (error instanceof UnfitSetup) this.#unfit.set(plain.workspace.name, template.setup);
        // A set-up that has failed here is not tried again until another new thread has got through it.
        if (this.#templates.get(plain.workspace.name) === template) this.#templates.delete(plain.workspace.name);
        this.#fillSoon(plain, lanesFolder);
      });
    };
    this.#later(DELAY_MS.spare, () => this.#oneSpareAtATime(fill));
  }

  /** A set-up that points the user's tools or git config at its lane would move them to a spare, with no row to say so. */
  #maySetUp({ workspace, repo, setup }: Template, lanesFolder: string): boolean {
    if (setup === undefined) return true;
    const folder = resolveLinks(lanesFolder);
    const leavesLane =
      pointersInto(folder, this.#deps.hostEnv).length > 0 || textOf(join(repo.commonDir, 'config')).includes(folder);
    return !leavesLane && this.#unfit.get(workspace.name) !== setup;
  }

  /** Makes again the spares that need it, and adds those that are missing. */
  async #fill(template: Template): Promise<void> {
    const { lanes, pool } = this.#deps;
    const { workspace, repo, commit, setup } = template;
    const { signal } = this.#stopping;
    const outdated = await filterAsync(await pool.lanesOf(workspace.name, repo), async (lane) => {
      const { top } = lane.entry;
      if (lane.state !== 'spare' && !isAbandoned(lane, Date.now())) return false;
      if (setup !== undefined) return !(await wouldSkipSetup(lanes.context(repo, signal), top, setup, commit));
      return lane.state === 'spare' && (await lanes.records.inventoryOf(top)).building === true;
    });
    for (const { state, entry } of outdated) if (state === 'spare') await this.#make(entry, template);

    const abandoned = outdated.filter(({ state }) => state === 'idle').sort((a, b) => b.usedAt - a.usedAt);
    const tops = abandoned.map(({ entry }) => entry.top);
    while (!signal.aborted) {
      const entry = await pool.addSpare(workspace.name, repo, tops);
      if (entry) await this.#make(entry, template);
      else {
        // In a full pool the next thread would get this lane and wait for its set-up, so it makes room for a spare.
        const hasSpare = (await pool.lanesOf(workspace.name, repo)).some(({ state }) => state === 'spare');
        const oldest = abandoned.pop();
        if (hasSpare || !oldest) return;
        await pool.remove(oldest, signal);
      }
    }
  }

  async #make(entry: PoolEntry, template: Template): Promise<void> {
    await this.#deps.pool.tend(entry.top, 'spare', (chore) =>
      this.#inTime(chore.abandoned, (signal) => makeSpare(this.#deps, entry, template, { chore, signal })),
    );
    this.#indexSoon(template.repo, entry.top, 'spare');
  }

  /** Git compares file times in whole seconds, and reads again every file that is as new as the index. */
  #indexSoon(repo: Repository, top: string, state: 'spare' | 'idle'): void {
    const { lanes, pool } = this.#deps;
    const untilNextSecond = 1010 - (Date.now() % 1000);
    this.#later(state === 'idle' ? Math.max(DELAY_MS.index, untilNextSecond) : untilNextSecond, () =>
      pool.tend(top, state, ({ wanted }) =>
        this.#inTime(wanted, (signal) => saveIndex(lanes.context(repo, signal), top)),
      ),
    );
  }

  #later(ms: number, work: () => Promise<void>): void {
    const { signal } = this.#stopping;
    const job = pause(ms, signal)
      .then(() => (signal.aborted ? undefined : work()))
      .catch((error) => this.#warn(error))
      .finally(() => this.#jobs.delete(job));
    this.#jobs.add(job);
  }

  /** Being stopped through `stop` is no failure. */
  #inTime(stop: AbortSignal, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const ms = this.#deps.settings().limits.setupTimeout;
    const late = new Error(`it took longer than ${duration(ms)}`);
    return withDeadline({ ms, late, outer: AbortSignal.any([stop, this.#stopping.signal]) }, work).catch((error) => {
      if (!stop.aborted) throw error;
    });
  }

  #warn(error: unknown): void {
    if (!this.#stopping.signal.aborted) this.#deps.log.warn({ error: messageOf(error) }, 'could not get a lane ready');
  }
}

/** Only the workspace's own files are set up unasked: never an agent's, a branch's or a pull request's. */
function startsFromBase({ parent, origin }: Task): boolean {
  if (parent || !origin || origin.ancestors.length > 0 || origin.conflict) return false;
  const { destination, isPullRequest, isStrangers } = origin.checkpoint;
  return !destination && !isPullRequest && !isStrangers;
}
