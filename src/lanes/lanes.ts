import type { FileChange } from '../model/artifact.ts';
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
  root: string;
  installation: string;
  env: Readonly<Record<string, string>>;
}

export declare class Lanes {
  constructor(options: LanesOptions);
  checkGit(): Promise<string>;
  locate(path: string): Promise<Repository | undefined>;
  checkpoint(repo: Repository, id: string, signal?: AbortSignal): Promise<Checkpoint>;
  pin(repo: Repository, id: string, ref: string, signal?: AbortSignal): Promise<Checkpoint>;
  prepare(repo: Repository, laneKey: string, commit: string, signal?: AbortSignal): Promise<PreparedLane>;
  collect(repo: Repository, top: string, request: CollectRequest, signal?: AbortSignal): Promise<Collected>;
  patch(repo: Repository, from: string | undefined, to: string): Promise<string>;
  changes(repo: Repository, from: string | undefined, to: string): Promise<FileChange[]>;
  mergeBase(repo: Repository, a: string, b: string): Promise<string | undefined>;
  defaultBranch(repo: Repository): Promise<string | undefined>;
  integrate(repo: Repository, request: IntegrateRequest): Promise<Integration>;
  undo(repo: Repository, request: UndoRequest): Promise<Integration>;
  recover(repo: Repository, id: string): Promise<Recovery>;
}
