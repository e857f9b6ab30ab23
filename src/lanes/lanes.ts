import type { FileChange } from '../model/artifact.ts';
import { checkpoint, pin } from './checkpoint.ts';
import { collect, sweep } from './collect.ts';
import { defaultBranch, mergeBase } from './commits.ts';
import type { Context } from './context.ts';
import { changes, patch } from './diff.ts';
import { type Environment, Git } from './git.ts';
import { integrate, recover, undo } from './integrate.ts';
import { Layout } from './layout.ts';
import { Locks } from './locks.ts';
import { prepare } from './prepare.ts';
import { checkGit, locate } from './repository.ts';
import type {
  Checkpoint,
  Collected,
  CollectRequest,
  IntegrateRequest,
  Integration,
  PreparedLane,
  Recovery,
  Repository,
  UndoRequest,
} from './types.ts';

export type * from './types.ts';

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
  readonly #locks = new Locks();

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
    return this.#locks.hold(repo.top, () => checkpoint(this.#context(repo, signal), id));
  }

  /** A checkpoint from a named ref. A remote-tracking ref is fetched first. */
  pin(repo: Repository, id: string, ref: string, signal?: AbortSignal): Promise<Checkpoint> {
    return pin(this.#context(repo, signal), id, ref);
  }

  /** Puts the lane for `laneKey` at `commit`, keeping its ignored files. Nothing may be running in it. */
  async prepare(repo: Repository, laneKey: string, commit: string, signal?: AbortSignal): Promise<PreparedLane> {
    const top = await this.#layout.lane(repo, laneKey);
    return this.#locks.hold(top, () => prepare(this.#context(repo, signal), top, commit));
  }

  /** Commits what changed in a lane, and leaves its files as they are. */
  collect(repo: Repository, top: string, request: CollectRequest, signal?: AbortSignal): Promise<Collected> {
    return this.#locks.hold(top, () => collect(this.#context(repo, signal), top, request));
  }

  /** Saves what was written in a lane after its collection. */
  sweep(repo: Repository, top: string, id: string, signal?: AbortSignal): Promise<void> {
    return this.#locks.hold(top, () => sweep(this.#context(repo, signal), top, id));
  }

  /** A unified diff for people to read. With no `from`, every file is new. */
  patch(repo: Repository, from: string | undefined, to: string): Promise<string> {
    return patch(this.#git(repo), from, to);
  }

  changes(repo: Repository, from: string | undefined, to: string): Promise<FileChange[]> {
    return changes(this.#git(repo), from, to);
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
    return this.#locks.hold(repo.top, () => integrate(this.#context(repo), request));
  }

  /** Reverses an integration, keeping later edits that do not overlap it. */
  undo(repo: Repository, request: UndoRequest): Promise<Integration> {
    return this.#locks.hold(repo.top, () => undo(this.#context(repo), request));
  }

  /** Leaves the checkout wholly before or wholly after the integration or undo with this id, and says which. */
  recover(repo: Repository, id: string): Promise<Recovery> {
    return this.#locks.hold(repo.top, () => recover(this.#context(repo), id));
  }

  #context(repo: Repository, signal?: AbortSignal): Context {
    return { repo, git: this.#git(repo, signal), layout: this.#layout, locks: this.#locks };
  }

  #git(repo: Repository, signal?: AbortSignal): Git {
    return Git.from(repo.top, this.#env, signal).in(repo);
  }
}
