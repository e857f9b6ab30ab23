import { type Environment, Git } from '../git/git.ts';
import { locate, type Repository } from '../git/repository.ts';
import type { Holdup } from '../model/progress.ts';
import { KeyedMutex, type Ticket } from '../util/keyed-mutex.ts';
import { Layout } from './layout.ts';
import type { LaneRecords } from './records.ts';

/** What one operation on a repository works with. */
export interface Context {
  repo: Repository;
  /** Runs in the user's checkout, and stops when the operation is aborted. */
  git: Git;
  layout: Layout;
  records: LaneRecords;
  /**
   * One operation at a time per working tree, so that none sees another's half-written files. Each operation takes the
   * lock that it needs. The locks are not re-entrant, so it must not call another that takes the same one.
   */
  locks: KeyedMutex<Holdup>;
  /** Goes with the operation into the line for the checkout's lock, so that a row can say what it waits for. */
  ticket?: Ticket<Holdup>;
}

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
 * Gives the operations on checkouts and lanes their `Context`. All state but the locks is on disk, so a new instance
 * carries on where a killed one stopped.
 */
export class Lanes {
  readonly layout: Layout;
  readonly records: LaneRecords;
  readonly #options: LanesOptions;
  readonly #locks = new KeyedMutex<Holdup>();

  constructor(options: LanesOptions) {
    this.layout = new Layout(options.root, options.installation);
    this.records = options.records;
    this.#options = options;
  }

  /** Resolves with `undefined` for a folder that is in no repository. A repository that cannot be used is an error. */
  locate(path: string): Promise<Repository | undefined> {
    return locate(path, this.#options.gitEnv());
  }

  /** An operation that is aborted through `signal` rejects with its reason. */
  context(repo: Repository, signal?: AbortSignal): Context {
    const { gitEnv, records } = this.#options;
    const git = Git.from(repo.top, gitEnv(), signal).in(repo);
    return { repo, git, records, layout: this.layout, locks: this.#locks };
  }
}
