import type { Git } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import type { KeyedMutex } from '../util/keyed-mutex.ts';
import type { Layout } from './layout.ts';

/** What one operation works with. */
export interface Context {
  repo: Repository;
  /** Runs in the user's checkout, and stops when the operation is aborted. */
  git: Git;
  layout: Layout;
  locks: KeyedMutex;
}
