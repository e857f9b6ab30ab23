import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Permission } from '../model/brief.ts';
import type { Child, Launch, LaunchSpec } from '../ports/harness.ts';
import { type ChildSpec, startChild, unstarted } from './child.ts';
import { pointersInto } from './installs.ts';
import type { LanePlace } from './lane-environment.ts';
import { type EnvironmentSource, launchPlan } from './launch-plan.ts';
import { membersOf } from './members.ts';
import { procfs } from './procfs.ts';
import { ps } from './ps.ts';
import { identityOf, type ProcessInfo } from './table.ts';

export const MARKER_VARIABLE = 'THREADLANE_RUN';

const TERM_MS = 2000;
const KILL_MS = 5000;
const POLL_MS = 25;

const table = process.platform === 'linux' ? procfs : ps;

/** Why processes are launched. A `cleanup` tree launches none, and only stops those that an earlier run left. */
export type Purpose = 'harness' | 'setup' | 'verify' | 'delivery' | 'detection' | 'cleanup';

/** What the code that launches processes says about them. */
export interface TreeRequest {
  purpose: Purpose;
  /** The permission of the task that the processes work for, if there is one. */
  permission?: Permission;
  /** The names of that task's workspace and harness, which decide the processes' environment. */
  workspace?: string;
  harness?: string;
  /** Unique to the run. It is all that a new tree needs in order to stop the run after a crash of the bot. */
  marker: string;
  directory: string;
  /** Present if `directory` is in a lane, whose processes must not be led back into the checkout. */
  place?: LanePlace;
  /** Called whenever a launched process prints anything, on either pipe. */
  onOutput?(): void;
  /** Starts each process in a sandbox. */
  confine?(spec: ChildSpec, access: LaunchSpec['access']): Child;
}

export type TreeOptions = TreeRequest & EnvironmentSource;

export type Tree = Pick<ProcessTree, 'launch' | 'remember' | 'stop' | 'pointersIntoLane'>;
export type NewTree = (request: TreeRequest) => Tree;

/**
 * All the processes of one run. Agents start their commands in new sessions, so no single signal reaches them: the tree
 * finds them by marker, descent and process group. It keeps track of processes and does not confine them. A process
 * that loses all three between two scans is not found.
 */
export class ProcessTree {
  readonly #options: TreeOptions;
  readonly #oneAtATime = pLimit(1);
  readonly #children = new Set<number>();
  readonly #newGroups: number[] = [];
  #members: readonly ProcessInfo[] = [];
  /** When its first process started. Unknown to a tree that only stops what a crash left. */
  #firstStart: Promise<string | undefined> | undefined;
  #closed = false;
  #stopping: Promise<boolean> | undefined;

  constructor(options: TreeOptions) {
    this.#options = options;
  }

  readonly launch: Launch = (spec: LaunchSpec): Child => {
    if (this.#closed) return unstarted('the run has been stopped');
    const { marker, directory, onOutput, confine } = this.#options;
    const { command, env } = launchPlan(this.#options, spec);
    const child: ChildSpec = {
      command,
      directory,
      env: { ...env, [MARKER_VARIABLE]: marker },
      mergeStderr: spec.mergeStderr ?? false,
      onOutput,
      onStart: (pid, reaped) => void this.#track(pid, reaped),
    };
    return confine ? confine(child, spec.access) : startChild(child);
  };

  /** What is installed for the user and leads into the tree's lane, as after `npm link` there. */
  pointersIntoLane(): string[] {
    const { place, hostEnv } = this.#options;
    return place ? pointersInto(place.lane, hostEnv) : [];
  }

  /** Scans for members now, so that they are still found after losing their parent and marker. Never rejects. */
  async remember(): Promise<void> {
    await this.#scan().catch(() => {});
  }

  /** Ends every process of the run, and launches none from now on. True if they are confirmed gone. Never rejects. */
  stop(): Promise<boolean> {
    this.#closed = true;
    this.#stopping ??= this.#endWith('SIGTERM', TERM_MS)
      .then((isGone) => isGone || this.#endWith('SIGKILL', KILL_MS))
      .catch(() => false)
      .finally(() => {
        this.#stopping = undefined;
      });
    return this.#stopping;
  }

  async #track(pid: number, reaped: Promise<unknown>): Promise<void> {
    this.#firstStart ??= table.startOf(pid).catch(() => undefined);
    this.#children.add(pid);
    this.#newGroups.push(pid);
    await reaped;
    this.#children.delete(pid);
    // Scan now, so that an empty group is forgotten before an unrelated process can reuse its id.
    await this.remember();
  }

  async #endWith(signal: NodeJS.Signals, waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs;
    // Each process is signalled once, because many programs take a second SIGTERM as an order to skip their clean-up.
    const signalled = new Set<string>();
    for (;;) {
      const members = await this.#survivors();
      if (members.length === 0) return true;
      if (signalled.size > 0 && performance.now() > deadline) return false;
      for (const member of members.filter((each) => !signalled.has(identityOf(each)))) {
        signalled.add(identityOf(member));
        await send(member, signal);
      }
      await sleep(POLL_MS);
    }
  }

  /** One scan can miss a process that forks and exits meanwhile, so it takes two to say that none is left. */
  async #survivors(): Promise<readonly ProcessInfo[]> {
    const members = await this.#scan();
    return members.length > 0 ? members : this.#scan();
  }

  #scan(): Promise<readonly ProcessInfo[]> {
    return this.#oneAtATime(async () => {
      const since = await this.#firstStart;
      const newGroups = [...this.#newGroups];
      const evidence = {
        self: process.pid,
        children: new Set(this.#children),
        known: new Set(this.#members.map(identityOf)),
        groups: new Set([...newGroups, ...this.#members.map(({ group }) => group)]),
      };
      this.#members = membersOf(await table.list(`${MARKER_VARIABLE}=${this.#options.marker}`, since), evidence);
      this.#newGroups.splice(0, newGroups.length);
      return this.#members;
    });
  }
}

async function send({ pid, started }: ProcessInfo, signal: NodeJS.Signals): Promise<void> {
  if ((await table.startOf(pid)) !== started) return;
  try {
    process.kill(pid, signal);
  } catch {
    // The process has just gone, or we may not signal it. The next scan tells which.
  }
}
