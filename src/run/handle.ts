import type { EventEmitter } from 'node:events';
import type { Verdict } from '../model/ask.ts';
import type { TaskFailure } from '../model/failure.ts';
import type { Activity } from '../model/progress.ts';
import type { Found } from '../store/reader.ts';

/** How the manager hears from a running task, and reaches it. */
export interface RunHandle {
  readonly events: EventEmitter<{ activity: [Activity] }>;
  /** Resolves with the failure, if there is one, and never rejects. `exit_unconfirmed` calls for a quarantine. */
  readonly finished: Promise<TaskFailure | undefined>;
  /** The run stops its processes, saves its work and finishes with this failure. */
  cancel(reason: 'cancelled' | 'bot_stopped'): void;
  /** Answers an approval or a question. Resolves with `false` if that one is not open. */
  answer(askId: string, verdict: Verdict): Promise<boolean>;
}

export interface Runner {
  start(found: Found): RunHandle;
  /** For a task that has no handle, after a crash or in quarantine. Resolves with whether its processes are gone. */
  stopProcesses(found: Found): Promise<boolean>;
  /** Does what is left of a task's run after its agent, and launches nothing. Resolves with the task's failure, if any. */
  salvage(found: Found): Promise<TaskFailure | undefined>;
}
