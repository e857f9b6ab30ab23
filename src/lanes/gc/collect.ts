import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exists } from '../../git/paths.ts';
import type { Repository } from '../../git/repository.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { GarbageReport, Reclaimed } from '../../ports/gc.ts';
import type { Log } from '../../ports/log.ts';
import type { Config } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { messageOf } from '../../util/strings.ts';
import type { HeldFolder, HeldRef, Lanes } from '../lanes.ts';
import { ACTIVE_MS } from '../pool/policy.ts';
import type { Pooled } from '../pool/pool.ts';
import type { Workspaces } from '../workspaces.ts';
import { type Expiry, expiryOf } from './expiry.ts';
import { foldersIn } from './list.ts';

export interface GarbageParts {
  config: Config;
  ledger: Ledger;
  lanes: Lanes;
  workspaces: Workspaces;
  log: Log;
}

export interface GarbageOptions {
  dryRun: boolean;
  /** How long a lane must have gone unused. By default, until its thread is no longer active. */
  unusedMs?: number;
  signal?: AbortSignal;
}

const EXPIRING = ['checkpoint', 'artifact', 'leftover', 'integration'];
const SCRATCH_MS = 86_400_000;

/** Reclaims idle lanes and what expired tasks have left. A failure is reported, and stops nothing else. */
export async function collectGarbage(parts: GarbageParts, options: GarbageOptions): Promise<GarbageReport> {
  const { ledger } = parts;
  const collection = new Collection(parts, options);
  // While this runs, someone may undo an old integration or build on an old artifact.
  const follow = (turn: Turn): void => collection.learn(turn);
  const unsubscribe = ledger.subscribe(follow);
  try {
    for await (const turn of ledger.turns('all')) follow(turn);
    return await collection.run();
  } finally {
    unsubscribe();
  }
}

class Collection {
  readonly #parts: GarbageParts;
  readonly #options: GarbageOptions;
  readonly #turns = new Map<string, Turn>();
  readonly #report: GarbageReport;
  #worked: Expiry | undefined;

  constructor(parts: GarbageParts, options: GarbageOptions) {
    this.#parts = parts;
    this.#options = options;
    const { dryRun } = options;
    this.#report = { dryRun, lanes: [], refs: [], journals: [], files: [], bytes: 0, kept: [], errors: [] };
  }

  learn(turn: Turn): void {
    if (turn.revision < (this.#turns.get(turn.id)?.revision ?? 0)) return;
    this.#turns.set(turn.id, turn);
    this.#worked = undefined;
  }

  async run(): Promise<GarbageReport> {
    const { config, lanes, workspaces } = this.#parts;
    const report = this.#report;
    // In this order, since a lane is in the table before it is on disk.
    const folders = await lanes.folders('worktrees');
    const pooled = await workspaces.pool.all();
    const repositories = await this.#repositories(pooled);

    for (const lane of pooled) await this.#attempt(lane.slot.top, () => this.#lane(lane));
    for (const { path } of folders.filter(({ path }) => !pooled.some(({ slot }) => slot.top === path))) {
      await this.#attempt(path, () => this.#strayLane(path, repositories));
    }
    // Journals go first, so that no Undo starts whose refs have gone.
    await this.#attempt('journals', async () => this.#expire(report.journals, await lanes.folders('journals')));
    for (const repo of repositories) await this.#attempt(repo.top, () => this.#refs(repo));

    const running = tasksOf([...this.#turns.values()]).filter(({ state }) => state === 'running');
    // A task touches its attachments when it starts.
    const inUseSince = Math.min(...running.map(({ queuedAt }) => queuedAt));
    const attachmentsBefore = Math.min(Date.now() - config.limits.keepDiscarded, inUseSince);
    await this.#removeOlder(await foldersIn(join(config.dataDir, 'attachments')), attachmentsBefore);
    await this.#removeOlder(await lanes.folders('scratch'), Date.now() - SCRATCH_MS);

    for (const { path } of await lanes.folders('rescued')) report.kept.push({ what: path, why: 'rescued' });
    report.bytes = [...report.lanes, ...report.journals, ...report.files].reduce((sum, { bytes }) => sum + bytes, 0);
    return report;
  }

  async #repositories(pooled: readonly Pooled[]): Promise<Repository[]> {
    const { workspaces } = this.#parts;
    const found: Repository[] = [];
    for (const { slot } of pooled) if (await exists(slot.repo.gitDir)) found.push(slot.repo);
    for (const place of workspaces.list().filter(({ git }) => git)) {
      await this.#attempt(place.name, async () => void found.push(await workspaces.repository(place)));
    }
    return [...new Map(found.map((repo) => [repo.commonDir, repo])).values()];
  }

  async #lane(lane: Pooled): Promise<void> {
    const { config, workspaces } = this.#parts;
    const { dryRun, signal, unusedMs = Math.min(ACTIVE_MS, config.limits.keepDiscarded) } = this.#options;
    const { slot, state, usedAt } = lane;
    const keep = (why: 'in_use' | 'recent' | 'unsaved'): void => void this.#report.kept.push({ what: slot.top, why });
    if (state === 'busy' || state === 'leaving') return keep('in_use');
    // A row has said that the files are there. Deleting the folder is how a person says that they are done with it.
    if (state === 'unsaved' && !slot.stuck && (await exists(slot.top))) return keep('unsaved');
    if (state !== 'unsaved' && Date.now() - usedAt < unusedMs) return keep('recent');
    const bytes = await sizeOf(slot.top);
    if (!dryRun && !(await workspaces.pool.remove(lane, signal))) return keep('in_use');
    this.#report.lanes.push({ path: slot.top, bytes });
  }

  /** One that the table of lanes does not know, because that was lost. */
  async #strayLane(path: string, repositories: readonly Repository[]): Promise<void> {
    const { lanes } = this.#parts;
    const users = tasksOf([...this.#turns.values()]).filter(({ origin }) => origin?.worktree === path);
    const isInUse = users.some((task) => task.phase !== 'done');
    const mayGo = !isInUse && !users.some(({ failure }) => failure?.code === 'collect_failed');
    for (const repo of mayGo ? repositories : []) {
      if (!(await lanes.isLaneOf(repo, path))) continue;
      const bytes = await sizeOf(path);
      if (!this.#options.dryRun) await lanes.remove(repo, path, this.#options.signal);
      return void this.#report.lanes.push({ path, bytes });
    }
    this.#report.kept.push({ what: path, why: isInUse ? 'in_use' : 'unsaved' });
  }

  async #refs(repo: Repository): Promise<void> {
    const { lanes, ledger } = this.#parts;
    const held = await lanes.refs(repo);
    const expired = ({ covers, commits }: Expiry): HeldRef[] =>
      held.filter(({ kind, id, commit }) => EXPIRING.includes(kind) && covers(id) && !commits.has(commit));
    // Deciding and deleting are one step, so that no decision of a person's falls between them.
    const gone = await ledger.transaction(async () => {
      const names = expired(this.#expiry()).map(({ name }) => name);
      if (!this.#options.dryRun && names.length > 0) await lanes.deleteRefs(repo, names);
      return new Set(names);
    });
    for (const name of gone) this.#report.refs.push({ repository: repo.top, name });
    const left = held.filter(({ name }) => !gone.has(name));
    for (const { name, kind } of left) if (kind === 'rescued') this.#report.kept.push({ what: name, why: 'rescued' });
    const unheld = (await lanes.lfsFolders(repo)).filter(({ id }) => !left.some((ref) => ref.id === id));
    await this.#expire(this.#report.files, unheld);
  }

  async #expire(list: Reclaimed[], folders: readonly HeldFolder[]): Promise<void> {
    const { covers } = this.#expiry();
    for (const { id, path } of folders.filter(({ id }) => covers(id))) {
      const bytes = await sizeOf(path);
      await this.#parts.ledger.transaction(async () => {
        if (this.#expiry().covers(id)) await this.#remove(list, { path, bytes });
      });
    }
  }

  async #removeOlder(folders: readonly HeldFolder[], time: number): Promise<void> {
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

  #expiry(): Expiry {
    this.#worked ??= expiryOf([...this.#turns.values()], this.#parts.config.limits.keepDiscarded, Date.now());
    return this.#worked;
  }

  async #attempt(what: string, work: () => Promise<void>): Promise<void> {
    this.#options.signal?.throwIfAborted();
    await work().catch((error) => this.#report.errors.push(`${what}: ${messageOf(error)}`));
  }
}

/** The space that it takes on disk. What cannot be read counts for nothing. */
async function sizeOf(path: string): Promise<number> {
  const entry = await lstat(path).catch(() => undefined);
  const names = entry?.isDirectory() ? await readdir(path).catch(() => []) : [];
  const sizes = await Promise.all(names.map((name) => sizeOf(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, (entry?.blocks ?? 0) * 512);
}
