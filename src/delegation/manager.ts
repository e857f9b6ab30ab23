import type { Artifacts } from '../artifacts/artifacts.ts';
import type { Desk } from '../artifacts/desk.ts';
import type { Follower } from '../artifacts/forge/follower.ts';
import type { Progress } from '../model/progress.ts';
import type { GarbageReport } from '../ports/gc.ts';
import type { HarnessRegistry } from '../run/harness-registry.ts';
import type { TaskFiles } from '../run/outputs/task-files.ts';
import type { Transcripts } from '../store/transcripts.ts';
import type { Admission } from './admission/admission.ts';
import type { Preferences } from './preferences.ts';
import type { RunningTasks } from './running-tasks.ts';
import type { Schedules } from './schedules.ts';

/**
 * Every operation on tasks and artifacts. A typed command, a button and the command line all end here. `app/manager.ts`
 * puts it together.
 */
export interface Manager {
  admission: Admission;
  artifacts: Artifacts;
  desk: Desk;
  pullRequests: Pick<Follower, 'feedback'>;
  files: TaskFiles;
  preferences: Preferences;
  schedules: Schedules;
  cancel: RunningTasks['cancel'];
  sendNow: RunningTasks['sendNow'];
  answer: RunningTasks['answer'];
  progress: Progress;
  harnesses: HarnessRegistry;
  transcripts: Pick<Transcripts, 'read'>;
  /** The platforms that this process is connected to. */
  platforms: ReadonlySet<string>;
  /** Whether any task that is this process's to run is live. */
  isBusy(): boolean;
  collectGarbage(options: { dryRun: boolean }): Promise<GarbageReport>;
  /** Call it when the config has been replaced. */
  reconfigure(): Promise<void>;
  /** Lets queued tasks start. */
  start(): void;
  stop(): Promise<void>;
}
