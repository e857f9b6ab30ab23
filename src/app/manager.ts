import { Artifacts } from '../artifacts/artifacts.ts';
import { Intents } from '../artifacts/intent.ts';
import { createCoordinators } from '../coordinator/coordinators.ts';
import { Admission } from '../delegation/admission/admission.ts';
import { Dispatcher } from '../delegation/dispatcher.ts';
import type { Manager } from '../delegation/manager.ts';
import { Preferences } from '../delegation/preferences.ts';
import { RunningTasks } from '../delegation/running-tasks.ts';
import { Workers } from '../delegation/workers.ts';
import { isOpen, type Turn } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import type { ThreadContextReader } from '../ports/thread-context.ts';
import type { HostEnvironment } from '../process/environment.ts';
import type { NewTree } from '../process/tree.ts';
import { AgentStep } from '../run/agent.ts';
import { CollectStep } from '../run/collect.ts';
import { HarnessRegistry, type HarnessSource } from '../run/harness-registry.ts';
import { PrepareStep } from '../run/prepare.ts';
import { TaskRunner } from '../run/runner.ts';
import { VerifyStep } from '../run/verify.ts';
import type { Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { Transcripts } from '../store/transcripts.ts';
import { openLanes } from './lanes.ts';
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
  hostEnv: HostEnvironment;
  log: Log;
  /** Replaces the way that processes are launched and stopped. */
  newTree?: NewTree;
}

/** Wires the manager. Resolves once whatever the last process left under way has been settled. */
export async function openManager(options: ManagerOptions): Promise<Manager> {
  const { settings, store, ledger, platforms, oneShot, threadReader, hostEnv, log } = options;
  const { newTree = processLauncher(settings, hostEnv, log) } = options;
  const since = oneShot ? Date.now() : 0;
  const serves = ({ thread, tasks }: Turn): boolean =>
    platforms.has(thread.platform) && tasks.some(({ queuedAt }) => queuedAt >= since);

  const opened = await openLanes({ settings, store, ledger, hostEnv, newTree, log });
  const { lanes, pool, workspaces, publisher, maintenance } = opened;
  const harnesses = new HarnessRegistry(options.harnesses, newTree);
  const transcripts = new Transcripts(settings, log);
  const running = new RunningTasks(ledger);
  const admission = new Admission({ settings, ledger, harnesses, workspaces, serves, log });
  const intents = new Intents({ ledger, lanes, workspaces, publisher });
  const artifacts = new Artifacts({ settings, ledger, intents, lanes, workspaces, log });
  const workers = new Workers({ ledger, lanes, admission });
  const coordinators = createCoordinators({ settings, ledger, workers, harnesses, artifacts, running });
  const runner = new TaskRunner(
    { settings, ledger, transcripts, newTree, log },
    {
      prepare: new PrepareStep({ lanes, pool, workspaces, threadReader }),
      agent: new AgentStep(harnesses, coordinators),
      collect: new CollectStep(lanes, workspaces),
      verify: new VerifyStep(lanes, workspaces),
    },
  );
  const dispatcher = new Dispatcher({ settings, ledger, runner, running, serves, log });

  await dispatcher.recover();
  await artifacts.recover();
  return {
    admission,
    artifacts,
    preferences: new Preferences({ settings, ledger, workspaces }),
    cancel: (ids, by) => running.cancel(ids, by),
    answer: (task, askId, verdict) => running.answer(task, askId, verdict),
    progress: dispatcher.progress,
    harnesses,
    transcripts,
    platforms,
    isBusy: () => ledger.live().some((turn) => serves(turn) && isOpen(turn)),
    holdsLane: (task) => pool.holds(task),
    collectGarbage: (how) => maintenance.collectGarbage(how),
    start() {
      dispatcher.start();
      // A process that is here for one request would be gone before a spare lane was ready.
      if (!oneShot) maintenance.start();
    },
    async stop() {
      await Promise.all([dispatcher.stop(), maintenance.stop(), artifacts.idle(), harnesses.stop()]);
    },
  };
}
