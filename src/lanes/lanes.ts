import { join } from 'node:path';
import { commitTree, defaultBranch, deleteRefs, mergeBase, treeOf } from '../git/commits.ts';
import { changes, patch } from '../git/diff.ts';
import { type Environment, Git } from '../git/git.ts';
import { transplant } from '../git/merge.ts';
import { exists, readable } from '../git/paths.ts';
import type { Repository } from '../git/repository.ts';
import { checkGit, locate } from '../git/repository.ts';
import type { FileChange } from '../model/artifact.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import type { Context } from './context.ts';
import { finishedJournals, foldersIn, heldRefs } from './gc/list.ts';
import { retire } from './gc/remove.ts';
import { integrate, recover, undo } from './integrate/integrate.ts';
import { Layout } from './layout.ts';
import { restoreLfs } from './lfs.ts';
import { provision, recordSetup } from './setup/provision.ts';
import { needsSetup, revertSetup, rewrittenManifests } from './setup/rerun.ts';
import type {
  Checkpoint,
  Collected,
  CollectRequest,
  HeldFolder,
  HeldRef,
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
import { checkpoint, pin } from './worktree/checkpoint.ts';
import { collect, sweep } from './worktree/collect.ts';
import { openLane } from './worktree/lane.ts';
import { prepare, refresh } from './worktree/prepare.ts';
import { snapshot } from './worktree/snapshot.ts';

export type * from './types.ts';
export { UnsavedLane } from './worktree/prepare.ts';

export interface LanesOptions {
  /** A folder of its own for worktrees, journals and temporary indexes. */
  root: string;
  /** Keeps the refs of two bots apart when they share a repository. */
  installation: string;
  /** All the environment that git, and the filters it runs, will see. */
  env: Environment;
}

/**
 * All of git. It holds nothing in memory but locks, so a new instance carries on where a killed one stopped.
 * An aborted operation rejects with the signal's reason.
 */
export class Lanes {
  readonly #env: Environment;
  readonly #layout: Layout;
  /** One operation at a time per working tree, so that none sees another's half-written files. */
  readonly #locks = new KeyedMutex();

  constructor({ root, installation, env }: LanesOptions) {
    this.#env = env;
    this.#layout = new Layout(root, installation);
  }

  /** Resolves with git's version, or rejects if it is missing or too old. */
  checkGit(): Promise<string> {
    return checkGit(this.#env);
  }

  /** `undefined` only for a folder that is in no repository. One that cannot be used is an error. */
  locate(path: string): Promise<Repository | undefined> {
    return locate(path, this.#env);
  }

  /** Commits the checkout as it is, without touching its files, index, HEAD or stash. */
  checkpoint(repo: Repository, id: string, signal?: AbortSignal): Promise<Checkpoint> {
    return this.#locks.run(repo.top, () => checkpoint(this.#context(repo, signal), id));
  }

  /** A checkpoint from a named ref. A remote-tracking ref is fetched first. */
  checkpointRef(repo: Repository, id: string, ref: string, signal?: AbortSignal): Promise<Checkpoint> {
    return pin(this.#context(repo, signal), id, ref);
  }

  /** Puts the lane for `laneKey` at `commit`, keeping its ignored files. Nothing may be running in it. */
  async prepare(repo: Repository, laneKey: string, commit: Revision, signal?: AbortSignal): Promise<PreparedLane> {
    // It may fail while the lane is still being waited for, and is looked at after that.
    Promise.resolve(commit).catch(() => {});
    const top = await this.#layout.lane(repo, laneKey);
    return this.#locks.run(top, () => prepare(this.#context(repo, signal), top, commit));
  }

  /** The folder that `prepare` uses for a key. */
  pathOf(repo: Repository, laneKey: string): Promise<string> {
    return this.#layout.lane(repo, laneKey);
  }

  /** Makes a lane for nobody yet, unless a task has got there first. */
  makeSpare(repo: Repository, top: string, commit: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, async () => {
      if (!(await exists(top))) await prepare(this.#context(repo, signal), top, commit);
    });
  }

  /** Makes the first use of a new lane faster, if that comes at least a second after `prepare`. */
  refresh(repo: Repository, top: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => refresh(this.#context(repo, signal), top));
  }

  /** After `prepare`: fills submodules, copies files in, and says whether the set-up command has to run. */
  provision(repo: Repository, top: string, request: ProvisionRequest, signal?: AbortSignal): Promise<Provisioned> {
    return this.#locks.run(top, () => provision(this.#context(repo, signal), top, request));
  }

  /** After a set-up that passed. What it wrote is then no part of the lane's changes. */
  recordSetup(repo: Repository, top: string, command: string, start: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => recordSetup(this.#context(repo, signal), top, command, start));
  }

  needsSetup(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<boolean> {
    return needsSetup(this.#context(repo, signal), top, work);
  }

  revertSetup(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => revertSetup(this.#context(repo, signal), top, work));
  }

  rewrittenManifests(repo: Repository, top: string, work: string, signal?: AbortSignal): Promise<string[]> {
    return this.#locks.run(top, () => rewrittenManifests(this.#context(repo, signal), top, work));
  }

  /** Removes a lane, but only once its files are saved. Nothing may be running in it. */
  remove(repo: Repository, top: string, signal?: AbortSignal): Promise<Rescue> {
    return this.#locks.run(top, () => retire(this.#context(repo, signal), top));
  }

  async isLaneOf(repo: Repository, top: string): Promise<boolean> {
    return (await openLane(this.#context(repo), top)).gitDir !== undefined;
  }

  /** Puts back LFS content of private commits that `git lfs prune` took. `prepare` and `integrate` do so themselves. */
  restoreLfs(repo: Repository): Promise<void> {
    return restoreLfs(this.#context(repo));
  }

  refs(repo: Repository): Promise<HeldRef[]> {
    return heldRefs(this.#context(repo));
  }

  deleteRefs(repo: Repository, names: readonly string[]): Promise<void> {
    return deleteRefs(this.#git(repo), names);
  }

  /** Of the journals, only those that no recovery needs. */
  async folders(area: 'worktrees' | 'journals' | 'rescued' | 'scratch'): Promise<HeldFolder[]> {
    return area === 'journals' ? finishedJournals(this.#layout) : foldersIn(await this.#layout.area(area));
  }

  async lfsFolders(repo: Repository): Promise<HeldFolder[]> {
    return foldersIn(await this.#layout.large(repo));
  }

  /** Commits what changed in a lane, and leaves its files as they are. */
  collect(repo: Repository, top: string, request: CollectRequest, signal?: AbortSignal): Promise<Collected> {
    return this.#locks.run(top, () => collect(this.#context(repo, signal), top, request));
  }

  /** Saves what was written in a lane after its collection. */
  saveLeftovers(repo: Repository, top: string, id: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.run(top, () => sweep(this.#context(repo, signal), top, id));
  }

  /** A unified diff for people to read. With no `from`, every file is new. */
  patch(repo: Repository, from: string | undefined, to: string): Promise<string> {
    return patch(this.#git(repo), from, to);
  }

  changes(repo: Repository, from: string | undefined, to: string): Promise<FileChange[]> {
    return changes(this.#git(repo), from, to);
  }

  /** A private commit of a change on top of `onto`, with conflict markers where the two disagree. */
  async conflicted(
    repo: Repository,
    change: { base: string; artifact: string },
    onto: string,
  ): Promise<{ commit: string; conflicts: string[] }> {
    const { tree, conflicts } = await transplant(this.#git(repo), change, onto);
    return { commit: await commitTree(this.#git(repo), tree, onto, 'A conflict to resolve'), conflicts };
  }

  /** The files that have more conflict markers in `commit` than in `base`. */
  async markersIn(repo: Repository, base: string, commit: string): Promise<string[]> {
    const added = ['diff-tree', '-r', '-z', '--name-only', '--pickaxe-regex', '-S^(<{7}|>{7}) [0-9a-f]{40}'];
    return (await this.#git(repo).records([...added, '--diff-filter=d', base, commit])).map(readable);
  }

  /** Whether the checkout's files differ from those of every one of these commits. */
  async differsFrom(repo: Repository, commits: readonly string[], signal?: AbortSignal): Promise<boolean> {
    const git = this.#git(repo, signal);
    const { tree } = await snapshot(git, this.#layout, { index: join(repo.gitDir, 'index') });
    return !(await Promise.all(commits.map((commit) => treeOf(git, commit)))).includes(tree);
  }

  mergeBase(repo: Repository, a: string, b: string): Promise<string | undefined> {
    return mergeBase(this.#git(repo), a, b);
  }

  /** A short name such as `origin/main`. */
  defaultBranch(repo: Repository): Promise<string | undefined> {
    return defaultBranch(this.#git(repo));
  }

  /** Merges an artifact into the working tree, wholly or not at all. Repeating an id that applied changes nothing. */
  integrate(repo: Repository, request: IntegrateRequest): Promise<Integration> {
    return this.#locks.run(repo.top, () => integrate(this.#context(repo), request));
  }

  /** Reverses an integration, keeping later edits that do not overlap it. */
  undo(repo: Repository, request: UndoRequest): Promise<Integration> {
    return this.#locks.run(repo.top, () => undo(this.#context(repo), request));
  }

  /** Leaves the checkout wholly before or wholly after the integration or undo with this id, and says which. */
  recover(repo: Repository, id: string): Promise<Recovery> {
    return this.#locks.run(repo.top, () => recover(this.#context(repo), id));
  }

  #context(repo: Repository, signal?: AbortSignal): Context {
    return { repo, git: this.#git(repo, signal), layout: this.#layout, locks: this.#locks };
  }

  #git(repo: Repository, signal?: AbortSignal): Git {
    return Git.from(repo.top, this.#env, signal).in(repo);
  }
}
