import { join } from 'node:path';
import { Artifacts } from '../artifacts/artifacts.ts';
import { Desk } from '../artifacts/desk.ts';
import { Follower } from '../artifacts/forge/follower.ts';
import { createCoordinators } from '../coordinator/coordinators.ts';
import { Admission } from '../delegation/admission/admission.ts';
import { Dispatcher } from '../delegation/dispatcher.ts';
import { Maintenance } from '../delegation/maintenance.ts';
import type { Manager } from '../delegation/manager.ts';
import { Preferences } from '../delegation/preferences.ts';
import { RunningTasks } from '../delegation/running-tasks.ts';
import { Schedules } from '../delegation/schedules.ts';
import { Workers } from '../delegation/workers.ts';
import { checkGit } from '../git/repository.ts';
import { importLaneFiles } from '../lanes/import-records.ts';
import { Lanes } from '../lanes/lanes.ts';
import { Pool } from '../lanes/pool/pool.ts';
import { LaneRecords } from '../lanes/records.ts';
import { Workspaces } from '../lanes/workspaces.ts';
import type { Holdups } from '../model/progress.ts';
import { isOpen, type Turn } from '../model/turn.ts';
import type { Chat } from '../ports/chat.ts';
import type { Log } from '../ports/log.ts';
import type { ThreadContextReader } from '../ports/thread-context.ts';
import { gitEnvironment, type HostEnvironment } from '../process/environment.ts';
import type { NewTree } from '../process/tree.ts';
import { Checkpoints } from '../run/checkpoints.ts';
import { HarnessRegistry, type HarnessSource } from '../run/harness-registry.ts';
import { TaskFiles } from '../run/outputs/task-files.ts';
import { TaskRunner } from '../run/runner.ts';
import { Warmer } from '../run/warmer.ts';
import type { Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { Transcripts } from '../store/transcripts.ts';
import { processLauncher } from './processes.ts';

export interface ManagerOptions {
  settings: Settings;
  store: Store;
  ledger: Ledger;
  harnesses: HarnessSource;
  /** The platforms that this process is connected to. No task starts where nobody could see it or cancel it. */
  platforms: ReadonlySet<string>;
  /** The process is here for one request, and leaves what is queued already to the bot. */
  oneShot?: boolean;
  threadReader?: ThreadContextReader;
  linkTo?: Chat['link'];
  hostEnv: HostEnvironment;
  log: Log;
  /** Replaces the way that processes are launched and stopped. */
  newTree?: NewTree;
}

/** Wires the manager. Resolves once whatever the last process left under way has been settled. */
export async function openManager(options: ManagerOptions): Promise<Manager> {
  const { settings, store, ledger, platforms, oneShot, threadReader, hostEnv, log } = options;
  const { newTree = processLauncher(settings, hostEnv, log) } = options;
  const since = oneShot ? ledger.clock.stamp() : 0;
  const serves = ({ thread, tasks }: Turn): boolean =>
    platforms.has(thread.platform) && tasks.some(({ queuedAt }) => queuedAt >= since);

  const { lanes, pool, workspaces, gitEnv } = await openLanes(options);
  const maintenance = new Maintenance({ settings, store, ledger, lanes, pool, workspaces, platforms, log });
  const schedules = new Schedules({ settings, ledger, collections: store.collections, log });
  const harnesses = new HarnessRegistry(options.harnesses, newTree);
  const transcripts = new Transcripts(settings, log);
  const running = new RunningTasks(ledger);
  const admission = new Admission({ settings, ledger, harnesses, workspaces, serves, log });
  const desk = new Desk({ ledger, pool, workspaces, log });
  const holdups: Holdups = { setHoldup: (task, holdup) => dispatcher.progress.setHoldup(task, holdup) };
  const { linkTo } = options;
  const artifacts = new Artifacts({ settings, ledger, workspaces, gitEnv, newTree, linkTo, holdups, log });
  const follower = new Follower({ settings, ledger, newTree, log });
  const workers = new Workers({ ledger, lanes, admission });
  const coordinators = createCoordinators({ settings, ledger, workers, harnesses, artifacts, running });
  const warmer = new Warmer({ settings, ledger, lanes, pool, newTree, hostEnv, log });
  const steps = { checkpoints: new Checkpoints(holdups), pool, warmer, desk, threadReader, harnesses, coordinators };
  const runner = new TaskRunner({ settings, ledger, lanes, workspaces, transcripts, newTree, hostEnv, log, ...steps });
  const dispatcher = new Dispatcher({ settings, ledger, runner, running, harnesses, serves, log });

  await Promise.all([dispatcher.recover(), warmer.recover()]);
  await artifacts.recover();
  return {
    admission,
    artifacts,
    desk,
    pullRequests: follower,
    files: new TaskFiles({ settings, hostEnv, workspaces }),
    preferences: new Preferences({ settings, ledger, workspaces }),
    schedules,
    cancel: (ids, by) => running.cancel(ids, by),
    sendNow: (id, actor) => running.sendNow(id, actor),
    answer: (task, askId, verdict) => running.answer(task, askId, verdict),
    progress: dispatcher.progress,
    harnesses,
    transcripts,
    platforms,
    isBusy: () => ledger.live().some((turn) => serves(turn) && isOpen(turn)),
    collectGarbage: (how) => maintenance.collectGarbage(how),
    async reconfigure() {
      await workspaces.resolveAll();
      dispatcher.wake();
      void schedules.check();
    },
    start() {
      dispatcher.start();
      // A process that is here for one request would be gone before a spare lane was ready.
      if (!oneShot) for (const part of [warmer, maintenance, follower]) part.start();
    },
    async stop() {
      await Promise.all(
        [schedules, dispatcher, warmer, maintenance, artifacts, follower, harnesses].map((part) => part.stop()),
      );
    },
  };
}

/** Wires everything that works on git repositories. */
async function openLanes({ settings, store, ledger, hostEnv, log }: ManagerOptions) {
  const root = join(settings().dataDir, 'lanes');
  const gitEnv = () => gitEnvironment(hostEnv, settings().secrets);
  await checkGit(gitEnv());
  await importLaneFiles(root, store.collections, log);
  const records = new LaneRecords(store.collections);
  await records.load();

  const lanes = new Lanes({ root, installation: store.installation, gitEnv, records });
  const pool = new Pool({ settings, lanes, records, ledger });
  const workspaces = new Workspaces(settings, lanes);
  await workspaces.resolveAll();
  return { lanes, pool, workspaces, gitEnv };
}
