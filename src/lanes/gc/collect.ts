import { lstat, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { deleteRefs } from '../../git/commits.ts';
import { exists, filterAsync, ifPresent } from '../../git/paths.ts';
import type { Repository } from '../../git/repository.ts';
import { tasksOf } from '../../model/turn.ts';
import type { GarbageReport, Reclaimed } from '../../ports/gc.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { batchesOf, paced } from '../../util/pacing.ts';
import { messageOf } from '../../util/strings.ts';
import type { Lanes } from '../lanes.ts';
import { entriesIn } from '../layout.ts';
import { ACTIVE_MS } from '../pool/policy.ts';
import type { Pool, PooledLane } from '../pool/pool.ts';
import type { Workspaces } from '../workspaces.ts';
import { openLane } from '../worktree/lane.ts';
import { removeLane } from '../worktree/remove.ts';
import { OrphanedLane } from '../worktree/rescue.ts';
import type { Expiry } from './expiry.ts';

export interface GarbageDeps {
  settings: Settings;
  ledger: Ledger;
  lanes: Lanes;
  pool: Pool;
  workspaces: Workspaces;
}

interface GarbageOptions {
  dryRun: boolean;
  /** How long a lane must have gone unused. By default, until its thread is no longer active. */
  unusedMs?: number;
  signal?: AbortSignal;
}

interface Folder {
  id: string;
  path: string;
}

interface Ref {
  name: string;
  kind: string;
  id: string;
  commit: string;
}

const EXPIRING = ['checkpoint', 'artifact', 'leftover', 'integration'];
const SCRATCH_MS = 86_400_000;
/** Git locks the repository's packed refs for each deletion, and the user's own git waits only a second for that. */
const REFS_PER_DELETION = 1000;

/** Reclaims idle lanes and what expired tasks have left. A failure is reported, and stops nothing else. */
export function collectGarbage(deps: GarbageDeps, expiry: Expiry, options: GarbageOptions): Promise<GarbageReport> {
  return new GarbageCollector(deps, expiry, options).run();
}

class GarbageCollector {
  readonly #deps: GarbageDeps;
  readonly #expiry: Expiry;
  readonly #options: GarbageOptions;
  readonly #report: GarbageReport;

  constructor(deps: GarbageDeps, expiry: Expiry, options: GarbageOptions) {
    this.#deps = deps;
    this.#expiry = expiry;
    this.#options = options;
    const { dryRun } = options;
    this.#report = { dryRun, lanes: [], refs: [], journals: [], files: [], bytes: 0, kept: [], errors: [] };
  }

  async run(): Promise<GarbageReport> {
    const { settings, ledger, lanes, pool, workspaces } = this.#deps;
    const list = async (area: 'worktrees' | 'scratch' | 'rescued') => entriesIn(await lanes.layout.area(area));
    const report = this.#report;
    // List the folders first. A lane has its record before its folder, so a new lane is never taken for a stray one.
    const folders = await list('worktrees');
    const configured = (await workspaces.resolveAll()).flatMap(({ repo }) => repo ?? []);
    for (const repo of configured) await pool.adopt(repo);
    const pooled = await pool.all();
    const repositories = await repositoriesOf(pooled, configured);

    for (const lane of pooled) await this.#attempt(lane.entry.top, () => this.#removeIfIdle(lane));
    for (const { path } of folders.filter(({ path }) => !pooled.some(({ entry }) => entry.top === path))) {
      await this.#attempt(path, () => this.#removeStrayLane(path, repositories));
    }
    // Remove journals before refs, so that no Undo can start whose refs are gone.
    await this.#attempt('journals', () => this.#expireJournals());
    for (const repo of repositories) await this.#attempt(repo.top, () => this.#expireRefs(repo));

    const running = tasksOf(ledger.live()).filter(({ state }) => state === 'running');
    // A task updates the time of its attachments when it starts, so those of running tasks are newer than this.
    const inUseSince = Math.min(...running.map(({ queuedAt }) => queuedAt));
    const attachmentsBefore = Math.min(Date.now() - settings().limits.keepDiscarded, inUseSince);
    for (const folder of ['attachments', 'outputs']) {
      await this.#removeOlder(await entriesIn(join(settings().dataDir, folder)), attachmentsBefore);
    }
    await this.#removeOlder(await list('scratch'), Date.now() - SCRATCH_MS);

    for (const { path } of await list('rescued')) report.kept.push({ what: path, why: 'rescued' });
    report.bytes = [...report.lanes, ...report.journals, ...report.files].reduce((sum, { bytes }) => sum + bytes, 0);
    return report;
  }

  async #removeIfIdle(lane: PooledLane): Promise<void> {
    const { settings, pool } = this.#deps;
    const { dryRun, signal, unusedMs = Math.min(ACTIVE_MS, settings().limits.keepDiscarded) } = this.#options;
    const { entry, state, usedAt } = lane;
    const keep = (why: 'in_use' | 'recent' | 'unsaved'): void => void this.#report.kept.push({ what: entry.top, why });
    if (state === 'busy' || state === 'held' || state === 'removing') return keep('in_use');
    // After a failed collection, the board has told people where the files are. They delete the folder when done.
    if (state === 'unsaved' && !entry.stuck && (await exists(entry.top))) return keep('unsaved');
    if (state !== 'unsaved' && Date.now() - usedAt < unusedMs) return keep('recent');
    // Without its repository, a lane's files cannot be saved.
    if (!(await exists(entry.repo.gitDir)) && (await exists(entry.top))) return keep('unsaved');
    const bytes = await sizeOf(entry.top);
    try {
      if (!dryRun && !(await pool.remove(lane, signal))) return keep('in_use');
    } catch (error) {
      if (error instanceof OrphanedLane) return keep('unsaved');
      throw error;
    }
    this.#report.lanes.push({ path: entry.top, bytes });
  }

  /** Removes a lane that is on disk but not in the pool, because its record was lost. */
  async #removeStrayLane(path: string, repositories: readonly Repository[]): Promise<void> {
    const { ledger, lanes } = this.#deps;
    const isInUse = tasksOf(ledger.live()).some(({ origin, phase }) => origin?.worktree === path && phase !== 'done');
    const mayGo = !isInUse && !this.#expiry.isUnsaved(path);
    for (const repo of mayGo ? repositories : []) {
      if (!(await openLane(lanes.context(repo), path)).gitDir) continue;
      const bytes = await sizeOf(path);
      if (!this.#options.dryRun) await removeLane(lanes.context(repo, this.#options.signal), path);
      return void this.#report.lanes.push({ path, bytes });
    }
    this.#report.kept.push({ what: path, why: isInUse ? 'in_use' : 'unsaved' });
  }

  /** A journal that is still `applying` is kept, since it is the only way back for a half-written checkout. */
  async #expireJournals(): Promise<void> {
    const journals = await entriesIn(await this.#deps.lanes.layout.area('journals'));
    await this.#expire(this.#report.journals, journals, async ({ path }) => {
      const text = await ifPresent(readFile(join(path, 'journal.json'), 'utf8'));
      return text === undefined || /"state":"(applied|rolled_back)"/.test(text);
    });
  }

  async #expireRefs(repo: Repository): Promise<void> {
    const { dryRun, signal } = this.#options;
    const { git, layout } = this.#deps.lanes.context(repo);
    const listing = await git.line(['for-each-ref', '--format=%(objectname) %(refname)', layout.refPrefix]);
    const hasExpired = ({ kind, id, commit }: Ref): boolean =>
      EXPIRING.includes(kind) && this.#expiry.covers(id) && !this.#expiry.needsCommit(commit);
    const gone = new Set<string>();
    for await (const batch of batchesOf(refsIn(listing), { size: REFS_PER_DELETION, wanted: hasExpired, signal })) {
      const names = await this.#decide(() => batch.filter(hasExpired).map(({ name }) => name));
      if (!dryRun && names.length > 0) await deleteRefs(git, names);
      for (const name of names) gone.add(name);
      this.#report.refs.push(...names.map((name) => ({ repository: repo.top, name })));
    }
    const referenced = new Set<string>();
    for await (const { name, kind, id } of paced(refsIn(listing), signal)) {
      if (!gone.has(name)) referenced.add(id);
      if (kind === 'rescued') this.#report.kept.push({ what: name, why: 'rescued' });
    }
    await this.#expire(this.#report.files, await entriesIn(await layout.lfs(repo)), ({ id }) => !referenced.has(id));
  }

  async #expire(
    list: Reclaimed[],
    folders: readonly Folder[],
    mayGo: (folder: Folder) => boolean | Promise<boolean>,
  ): Promise<void> {
    for await (const { id, path } of paced(folders, this.#options.signal)) {
      if (!this.#expiry.covers(id) || !(await mayGo({ id, path }))) continue;
      const bytes = await sizeOf(path);
      if (await this.#decide(() => this.#expiry.covers(id))) await this.#remove(list, { path, bytes });
    }
  }

  /**
   * Decides between two transactions, so that every request which was accepted before counts. The removal itself holds no
   * lock. A request that comes during it fares as one that comes after it, since none goes by whether a ref is there.
   * Restore, and Undo in a checkout, refuse what has expired.
   */
  #decide<T>(decision: () => T): Promise<T> {
    return this.#deps.ledger.transaction(async () => decision());
  }

  async #removeOlder(folders: readonly { path: string }[], time: number): Promise<void> {
    for (const { path } of folders) {
      const modified = (await lstat(path).catch(() => undefined))?.mtimeMs ?? time;
      if (modified >= time) continue;
      await this.#attempt(path, async () => this.#remove(this.#report.files, { path, bytes: await sizeOf(path) }));
    }
  }

  async #remove(list: Reclaimed[], folder: Reclaimed): Promise<void> {
    if (!this.#options.dryRun) await rm(folder.path, { recursive: true, force: true });
    list.push(folder);
  }

  async #attempt(what: string, work: () => Promise<void>): Promise<void> {
    this.#options.signal?.throwIfAborted();
    await work().catch((error) => this.#report.errors.push(`${what}: ${messageOf(error)}`));
  }
}

function* refsIn(listing: string): Iterable<Ref> {
  const lines = listing.matchAll(/^(\w+) (.+\/([^/\n]+)\/([^/\n]+))$/gm);
  for (const [, commit = '', name = '', kind = '', id = ''] of lines) yield { name, kind, id, commit };
}

async function repositoriesOf(pooled: readonly PooledLane[], configured: readonly Repository[]): Promise<Repository[]> {
  const ofLanes = await filterAsync(
    pooled.map(({ entry }) => entry.repo),
    ({ gitDir }) => exists(gitDir),
  );
  return [...new Map([...ofLanes, ...configured].map((repo) => [repo.commonDir, repo])).values()];
}

/** The space that a file or folder takes on disk. What cannot be read counts as zero. */
async function sizeOf(path: string): Promise<number> {
  const entry = await lstat(path).catch(() => undefined);
  const names = entry?.isDirectory() ? await readdir(path).catch(() => []) : [];
  let size = (entry?.blocks ?? 0) * 512;
  // One at a time, or every other file operation of the bot would queue behind a lane's thousands.
  for (const name of names) size += await sizeOf(join(path, name));
  return size;
}
