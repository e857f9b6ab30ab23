import { join } from 'node:path';
import { Artifacts } from '../artifacts/artifacts.ts';
import { Deliveries } from '../lanes/deliver/deliveries.ts';
import { Lanes } from '../lanes/lanes.ts';
import { Pool } from '../lanes/pool/pool.ts';
import { Table } from '../lanes/pool/table.ts';
import { Workspaces } from '../lanes/workspaces.ts';
import type { Progress } from '../model/progress.ts';
import type { Task } from '../model/task.ts';
import type { GarbageReport } from '../ports/gc.ts';
import type { Harness } from '../ports/harness.ts';
import type { Log } from '../ports/log.ts';
import { cleanEnvironment, type HostEnvironment } from '../process/environment.ts';
import { ProcessTree } from '../process/tree.ts';
import type { RunnerParts } from '../run/context.ts';
import { HarnessRegistry } from '../run/harness-registry.ts';
import { TaskRunner } from '../run/runner.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { Transcripts } from '../store/transcripts.ts';
import { Admission } from './admission/admission.ts';
import { Asks } from './asks.ts';
import { Dispatcher } from './dispatcher.ts';
import { Maintenance } from './maintenance.ts';
import { Preferences } from './preferences.ts';
import { ProgressTracker } from './progress-tracker.ts';
import { Workers } from './workers.ts';

export interface ManagerOptions {
  config: Config;
  ledger: Ledger;
  installation: string;
  harnesses: ReadonlyMap<string, Harness>;
  platforms: ReadonlySet<string>;
  since?: number;
  crews?: RunnerParts['crews'];
  threads?: RunnerParts['threads'];
  hostEnv: HostEnvironment;
  log: Log;
  /** Replaces the way that processes are launched and stopped. */
  newTree?: RunnerParts['newTree'];
}

/** Every operation on tasks and artifacts. A typed command, a button and the command line all end here. */
export interface Manager {
  admission: Admission;
  artifacts: Artifacts;
  workers: Workers;
  asks: Pick<Asks, 'answer'>;
  preferences: Preferences;
  cancel: Dispatcher['cancel'];
  platforms: ReadonlySet<string>;
  isBusy(): boolean;
  progress: Progress;
  harnesses: HarnessRegistry;
  transcripts: Transcripts;
  /** Whether the lane that a task ran in is still its thread's. If not, the folder is gone or holds other work. */
  holdsLane(task: Task): boolean;
  collectGarbage(options: { dryRun: boolean }): Promise<GarbageReport>;
  /** Lets queued tasks start. */
  start(): void;
  stop(): Promise<void>;
}

/** Resolves once whatever the last process left under way has been settled. */
export async function openManager(options: ManagerOptions): Promise<Manager> {
  const { config, ledger, installation, platforms, hostEnv, log } = options;
  const { secrets, dataDir } = config;
  const env = cleanEnvironment(hostEnv, { secrets, inherit: ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_NOSYSTEM', 'GIT_SSH*'] });
  const git = { root: join(dataDir, 'lanes'), installation, env };
  const lanes = new Lanes(git);
  await lanes.checkGit();
  const pool = new Pool({ config, lanes, ledger }, await Table.open(join(dataDir, 'lanes', 'pool.json'), log));
  const parts: RunnerParts = {
    config,
    ledger,
    lanes,
    deliveries: new Deliveries(git),
    log,
    workspaces: await Workspaces.open(config, lanes, pool),
    roster: new HarnessRegistry(options.harnesses, { hostEnv, secrets }),
    threads: options.threads,
    crews: options.crews,
    monitor: new ProgressTracker(),
    asks: new Asks({ config, ledger, log }),
    transcripts: new Transcripts(join(dataDir, 'transcripts'), config.limits.maxTranscripts, config.mask, log),
    newTree: options.newTree ?? ((tree) => new ProcessTree({ ...tree, hostEnv, secrets })),
  };
  const dispatcher = new Dispatcher({ ...parts, platforms, since: options.since, runner: new TaskRunner(parts) });
  const artifacts = new Artifacts(parts);
  const upkeep = new Maintenance(parts);
  await dispatcher.recover();
  await artifacts.recover();
  const admission = new Admission({ ...parts, dispatcher });
  return {
    admission,
    workers: new Workers({ ...parts, admission }),
    artifacts,
    asks: parts.asks,
    preferences: new Preferences(parts),
    cancel: (ids, by) => dispatcher.cancel(ids, by),
    platforms,
    isBusy: () => dispatcher.isBusy(),
    progress: parts.monitor,
    harnesses: parts.roster,
    transcripts: parts.transcripts,
    holdsLane: (task) => pool.holds(task),
    collectGarbage: (how) => upkeep.collectGarbage(how),
    start() {
      dispatcher.start();
      // A process that is here for one request would be gone before a spare was ready.
      if (options.since === undefined) upkeep.start();
    },
    stop: async () =>
      void (await Promise.all([dispatcher.stop(), upkeep.stop(), artifacts.idle(), parts.roster.stop()])),
  };
}
