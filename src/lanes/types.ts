import type { Git } from '../git/git.ts';
import type { Change } from '../git/merge.ts';
import type { Repository } from '../git/repository.ts';
import type { FileChange } from '../model/artifact.ts';
import type { KeyedMutex } from '../util/keyed-mutex.ts';
import type { Layout } from './layout.ts';
import type { LaneRecords } from './records.ts';

/** What one operation on a repository works with. */
export interface Context {
  repo: Repository;
  /** Runs in the user's checkout, and stops when the operation is aborted. */
  git: Git;
  layout: Layout;
  records: LaneRecords;
  locks: KeyedMutex;
}

/** Something that a snapshot could not hold, or holds in a way that may surprise. */
export interface LaneWarning {
  code: 'mid_operation' | 'nested_repository' | 'submodule_changes' | 'history_moved';
  paths: string[];
}

/** A private commit for a task to start from. */
export interface Checkpoint {
  commit: string;
  /** Absent in a repository with no commits. */
  head?: string;
  warnings: LaneWarning[];
}

/** Where to find what was unsaved in a lane before it was reused. */
export interface Rescue {
  /** The ref that holds its files. */
  rescued?: string;
  /** The folder that its nested repositories and submodule contents were moved to, since no ref can hold those. */
  setAside?: string;
}

export interface PreparedLane extends Rescue {
  top: string;
  /** The workspace's folder in the lane. */
  directory: string;
  /** The worktree is new, so it has no ignored files yet. */
  fresh: boolean;
}

/** A promise lets a lane be inspected while the checkpoint is still being taken. */
export type Revision = string | Promise<string>;

export interface ProvisionRequest {
  /** The commit that the lane was prepared at. */
  start: string;
  /** Paths or globs, relative to the workspace. */
  copy: readonly string[];
  setup?: string;
}

export interface Provisioned {
  needsSetup: boolean;
  notCopied: string[];
  /** Submodules that are initialised in the checkout, but lack the commit that the lane needs. */
  emptySubmodules: string[];
}

export interface CollectRequest {
  id: string;
  /** The commit that the lane was prepared at. */
  start: string;
  /** The commit that the whole change is measured against. For a follow-up it is older than `start`. */
  base: string;
}

export interface Collected {
  artifact?: { commit: string; tree: string; files: FileChange[] };
  warnings: LaneWarning[];
  /** Where the changes that no commit can hold will be once the lane is reused or removed. */
  movesTo?: string;
}

export interface IntegrateRequest extends Change {
  /** Names this one operation and its journal. */
  id: string;
}

export interface UndoRequest {
  /** Names this one operation and its journal. */
  id: string;
  /** The id of the integration to reverse. */
  integration: string;
}

export type Refusal =
  'operation_in_progress' | 'unmerged' | 'in_the_way' | 'submodule' | 'outside_sparse' | 'changed_meanwhile';

/** Only `applied` changes the checkout. */
export type Integration =
  | { outcome: 'applied'; files: string[] }
  | { outcome: 'conflict'; files: string[] }
  | { outcome: 'refused'; reason: Refusal; files: string[] };

export interface Recovery {
  applied: boolean;
  /** Files that someone edited after the interruption. */
  leftAlone: string[];
}
