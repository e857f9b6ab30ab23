import { join } from 'node:path';
import { defaultBranch } from '../git/branches.ts';
import { commitTree, mergeBase, treeOf } from '../git/commits.ts';
import { patch } from '../git/diff.ts';
import { type Environment, Git } from '../git/git.ts';
import { type Change, transplant } from '../git/merge.ts';
import { exists, readable } from '../git/paths.ts';
import { locate, type Repository } from '../git/repository.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { integrate, recover, undo } from './integrate/integrate.ts';
import { Layout } from './layout.ts';
import { restoreLfs } from './lfs.ts';
import type { LaneRecords } from './records.ts';
import { provision, recordSetup } from './setup/provision.ts';
import { needsSetup, revertSetup, rewrittenManifests } from './setup/rerun.ts';
import type {
  Checkpoint,
  Collected,
  CollectRequest,
  Context,
  IntegrateRequest,
  Integration,
  PreparedLane,
  Provisioned,
  ProvisionRequest,
  Recovery,
  Rescue,
  Revision,
  UndoRequest,
} from './types.ts';
import { checkpoint, checkpointRef } from './worktree/checkpoint.ts';
import { collect, saveLeftovers } from './worktree/collect.ts';
import { prepare, refreshIndex } from './worktree/prepare.ts';
import { removeLane } from './worktree/remove.ts';
import { snapshot } from './worktree/snapshot.ts';

export type * from './types.ts';

export interface LanesOptions {
  /** A folder of its own for worktrees, journals and temporary indexes. */
  root: string;
  /** Keeps the refs of two bots apart when they share a repository. */
  installation: string;
  /** All the environment that git, and the filters it runs, will see. */
  gitEnv: () => Environment;
  records: LaneRecords;
}

/**
 * The operations on checkouts and lanes, each under the lock that it needs. All other state is on disk, so a new instance
 * carries on where a killed one stopped. An aborted operation rejects with the signal's reason.
 */
export class Lanes {
  readonly layout: Layout;
  readonly #options: LanesOptions;
  /** One operation at a time per working tree, so that none sees another's half-written files. */
  readonly #locks = new KeyedMutex();

  constructor(options: LanesOptions) {
    this.layout = new Layout(options.root, options.installation);
    this.#options = options;
  }

  /** Resolves with `undefined` for a folder that is in no repository. A repository that cannot be used is an error. */
  locate(path: string): Promise<Repository | undefined> {
    return locate(path, this.#options.gitEnv());
  }

  /** Commits the checkout as it is, without touching its files, index, HEAD or stash. */
  checkpoint(repo: Repository, id: string, signal?: AbortSignal): Promise<Checkpoint> {
    return this.#locks.run(repo.top, () => checkpoint(this.context(repo, signal), id));
  }

  /** A checkpoint from a named ref. A remote-tracking ref is fetched first. */
  checkpointRef(repo: Repository, id: string, ref: string, signal?: AbortSignal): Promise<Checkpoint> {
    return checkpointRef(this.context(repo, signal), id, ref);
  }

  /** Puts the lane for `laneKey` at `commit`, keeping its ignored files. Nothing may be running in it. */
  async prepare(repo: Repository, laneKey: string, commit: Revision, signal?: AbortSignal): Promise<PreparedLane> {
    // `prepare` awaits `commit` once it has the lock. This catch only prevents an unhandled rejection until then.
    Promise.resolve(commit).catch(() => {});
    const top = await this.layout.lane(repo, laneKey);
    return this.#locks.run(top, () => prepare(this.context(repo, signal), top, commit));
  }

  /** Creates a spare lane, unless a task has claimed and created it first. */
  makeSpare(repo: Repository, top: string, commit: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, async () => {
      if (!(await exists(top))) await prepare(this.context(repo, signal), top, commit);
    });
  }

  /** Makes the first use of a new lane faster, if that comes at least a second after `prepare`. */
  refreshIndex(repo: Repository, top: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => refreshIndex(this.context(repo, signal), top));
  }

  /** After `prepare`: fills submodules, copies files in, and says whether the set-up command has to run. */
  provision(repo: Repository, top: string, request: ProvisionRequest, signal?: AbortSignal): Promise<Provisioned> {
    return this.#locks.run(top, () => provision(this.context(repo, signal), top, request));
  }

  /** Records what a set-up that passed has written, so that it stays out of artifacts. */
  recordSetup(repo: Repository, top: string, command: string, start: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => recordSetup(this.context(repo, signal), top, command, start));
  }

  needsSetup(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<boolean> {
    return needsSetup(this.context(repo, signal), top, work);
  }

  revertSetup(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => revertSetup(this.context(repo, signal), top, work));
  }

  rewrittenManifests(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<string[]> {
    return this.#locks.run(top, () => rewrittenManifests(this.context(repo, signal), top, work));
  }

  /** Removes a lane, but only once its files are saved. Nothing may be running in it. */
  remove(repo: Repository, top: string, signal?: AbortSignal): Promise<Rescue> {
    return this.#locks.run(top, () => removeLane(this.context(repo, signal), top));
  }

  /** Puts back LFS content of private commits that `git lfs prune` took. `prepare` and `integrate` do so themselves. */
  restoreLfs(repo: Repository): Promise<void> {
    return restoreLfs(this.context(repo));
  }

  /** Commits what changed in a lane, and leaves its files as they are. */
  collect(repo: Repository, top: string, request: CollectRequest, signal?: AbortSignal): Promise<Collected> {
    return this.#locks.run(top, () => collect(this.context(repo, signal), top, request));
  }

  /** Saves what was written in a lane after its collection. */
  saveLeftovers(repo: Repository, top: string, id: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => saveLeftovers(this.context(repo, signal), top, id));
  }

  /** A unified diff for people to read. With no `from`, every file is new. */
  patch(repo: Repository, from: string | undefined, to: string): Promise<string> {
    return patch(this.context(repo).git, from, to);
  }

  /** A private commit of a change on top of `onto`, with conflict markers where the two disagree. */
  async conflicted(repo: Repository, change: Change, onto: string): Promise<{ commit: string; conflicts: string[] }> {
    const { git } = this.context(repo);
    const { tree, conflicts } = await transplant(git, change, onto);
    return { commit: await commitTree(git, tree, onto, 'A conflict to resolve'), conflicts };
  }

  /** The files that have more conflict markers in `commit` than in `base`. */
  async markersIn(repo: Repository, base: string, commit: string): Promise<string[]> {
    const added = ['diff-tree', '-r', '-z', '--name-only', '--pickaxe-regex', '-S^(<{7}|>{7}) [0-9a-f]{40}'];
    return (await this.context(repo).git.records([...added, '--diff-filter=d', base, commit])).map(readable);
  }

  /** Whether the checkout's files differ from those of every one of these commits. */
  async differsFrom(repo: Repository, commits: readonly string[], signal?: AbortSignal): Promise<boolean> {
    const { git } = this.context(repo, signal);
    const { tree } = await snapshot(git, this.layout, { index: join(repo.gitDir, 'index') });
    return !(await Promise.all(commits.map((commit) => treeOf(git, commit)))).includes(tree);
  }

  mergeBase(repo: Repository, a: string, b: string): Promise<string | undefined> {
    return mergeBase(this.context(repo).git, a, b);
  }

  defaultBranch(repo: Repository): Promise<string | undefined> {
    return defaultBranch(this.context(repo).git);
  }

  /** Merges an artifact into the working tree, wholly or not at all. Repeating an id that applied changes nothing. */
  integrate(repo: Repository, request: IntegrateRequest): Promise<Integration> {
    return this.#locks.run(repo.top, () => integrate(this.context(repo), request));
  }

  /** Reverses an integration, keeping later edits that do not overlap it. */
  undo(repo: Repository, request: UndoRequest): Promise<Integration> {
    return this.#locks.run(repo.top, () => undo(this.context(repo), request));
  }

  /** Leaves the checkout wholly before or wholly after the integration or undo with this id, and says which. */
  recover(repo: Repository, id: string): Promise<Recovery> {
    return this.#locks.run(repo.top, () => recover(this.context(repo), id));
  }

  /** For operations that need no lock on a working tree. */
  context(repo: Repository, signal?: AbortSignal): Context {
    const { gitEnv, records } = this.#options;
    const git = Git.from(repo.top, gitEnv(), signal).in(repo);
    return { repo, git, records, layout: this.layout, locks: this.#locks };
  }
}
