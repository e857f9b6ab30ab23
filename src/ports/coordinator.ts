import type { Task } from '../model/task.ts';
import type { ToolServer } from './harness.ts';

/** Gives a coordinator's run its tools, without the run knowing how they are served. */
export interface Coordinators {
  open(coordinator: Task): Promise<CoordinatorSession>;
}

/** One coordinator's dealings with its workers, for as long as its task runs. */
export interface CoordinatorSession {
  readonly tools: ToolServer;
  /** How long ago the coordinator last had a live worker or called a tool. Its silence until then does not count. */
  idleMs(): number;
  /** Resolves when no worker is live, or when the signal aborts. */
  workersSettled(signal: AbortSignal): Promise<void>;
  /** Call it before each prompt. It gives the results that the coordinator has not had yet, as text for that prompt. */
  beginPrompt(): Promise<string | undefined>;
  /** The prompt has succeeded, so the results that it was given or has read are not given again. */
  confirmRead(): Promise<void>;
  /** Ends access to the tools. Resolves when no call is under way. */
  close(): Promise<void>;
}
