import type { Task } from '../model/task.ts';
import type { ToolServer } from './harness.ts';

/** What a coordinator's run is handed. This folder knows nothing of how the tools are served. */
export interface Coordinators {
  open(coordinator: Task): Promise<CoordinatorSession>;
}

export interface CoordinatorSession {
  readonly tools: ToolServer;
  /** When it last had a live worker or called a tool. Until then it was not idle. */
  activeAt(): number;
  /** Resolves when no worker is live, or when the signal aborts. */
  settled(signal: AbortSignal): Promise<void>;
  /** Begins a run. Resolves with the results that it has not been given yet, if there are any, as text for its prompt. */
  brief(): Promise<string | undefined>;
  /** The run has succeeded, so what it was given or has read counts as delivered. */
  confirm(): Promise<void>;
  /** The token is no good from now on. Resolves when no call is under way. */
  close(): Promise<void>;
}
