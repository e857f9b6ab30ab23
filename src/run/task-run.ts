import { EventEmitter } from 'node:events';
import type { Context, Lanes } from '../lanes/lanes.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import { TaskAbort } from '../model/failure.ts';
import { type Note, noteOn } from '../model/note.ts';
import { type Activity, PREPARING } from '../model/progress.ts';
import type { Task } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import type { Log } from '../ports/log.ts';
import type { ThreadContextReader } from '../ports/thread-context.ts';
import type { HostEnvironment } from '../process/environment.ts';
import type { LanePlace } from '../process/lane-environment.ts';
import type { NewTree, Tree, TreeRequest } from '../process/tree.ts';
import type { Needs, Sandbox } from '../sandbox/sandbox.ts';
import { type Config, type Settings, workspaceOf } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Found } from '../store/reader.ts';
import type { Transcript, Transcripts } from '../store/transcripts.ts';
import { addNotes, type Transition } from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { withDeadline } from '../util/timers.ts';
import { laneAccess, sandboxFor } from './confinement.ts';
import type { RunHandle } from './handle.ts';

export interface TaskRunDeps {
  settings: Settings;
  ledger: Ledger;
  lanes: Lanes;
  workspaces: Workspaces;
  transcripts: Transcripts;
  threadReader?: ThreadContextReader;
  newTree: NewTree;
  hostEnv: HostEnvironment;
  log: Log;
}

/** One task while it runs. Every step of the run is given this, to read and change the record and to launch processes. */
export class TaskRun {
  readonly events = new EventEmitter<{ activity: [Activity] }>();
  readonly signal: AbortSignal;
  readonly thread: Thread;
  readonly ledger: Ledger;
  readonly lanes: Lanes;
  readonly workspaces: Workspaces;
  readonly transcript: Transcript;
  readonly log: Log;
  /** Present if the workspace's tasks are confined. */
  readonly sandbox: Sandbox | undefined;
  readonly newTree: NewTree;
  readonly hostEnv: HostEnvironment;
  /** Present from the moment that the task has a lane. Without git it has none. */
  place: LanePlace | undefined;
  /** Present while the harness runs. */
  approvals: Pick<RunHandle, 'answer'> | undefined;
  /** Processes that could not be confirmed gone. Their tree is kept, since it knows members that a new one would miss. */
  survivors: Tree | undefined;
  readonly #deps: TaskRunDeps;
  readonly #atStart: Found;
  #activity = PREPARING;

  constructor(deps: TaskRunDeps, found: Found, signal: AbortSignal) {
    this.signal = signal;
    this.thread = found.turn.thread;
    this.ledger = deps.ledger;
    this.lanes = deps.lanes;
    this.workspaces = deps.workspaces;
    this.transcript = deps.transcripts.open(found.task);
    this.log = deps.log;
    this.sandbox = sandboxFor(found.task, deps.settings(), deps.hostEnv);
    this.newTree = deps.newTree;
    this.hostEnv = deps.hostEnv;
    this.#deps = deps;
    this.#atStart = found;
  }

  /** The record as it is now. */
  get task(): Task {
    const { turn, task } = this.#atStart;
    return this.ledger.liveTurn(turn.id)?.tasks.find(({ id }) => id === task.id) ?? task;
  }

  get threadReader(): ThreadContextReader | undefined {
    return this.#deps.threadReader;
  }

  get config(): Config {
    return this.#deps.settings();
  }

  /** Whether its harness runs in the sandbox. */
  get isConfined(): boolean {
    return this.sandbox !== undefined && laneAccess('harness', this.task) !== undefined;
  }

  /** Applies a transition to the task, in one transaction with any notes that go with it. */
  apply(transition: Transition, notes: readonly Note[] = []): Promise<Task> {
    const { id } = this.task;
    return this.ledger.transaction(async (tx) => {
      if (notes.length > 0) await tx.apply(id, addNotes(notes));
      return tx.apply(id, transition);
    });
  }

  async note(notes: readonly Note[]): Promise<void> {
    if (notes.length > 0) await this.apply(addNotes(notes));
  }

  updateActivity(change: (activity: Activity) => Activity): void {
    this.#activity = change(this.#activity);
    this.events.emit('activity', this.#activity);
  }

  setDoing(doing: Activity['doing']): void {
    this.updateActivity((activity) => ({ ...activity, doing }));
  }

  /** Does lane work on the task's repository within `limits.setupTimeout`. `what` names it in the error if it is late. */
  withRepository<T>(
    { what, outer }: { what: string; outer?: AbortSignal },
    work: (context: Context, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const ms = this.config.limits.setupTimeout;
    const deadline = { ms, late: new Error(`${what} took longer than ${duration(ms)}`), outer };
    return withDeadline(deadline, async (signal) =>
      work(await this.workspaces.context(this.task.workspace, signal), signal),
    );
  }

  /** Call it when the run has ended. */
  async close(): Promise<void> {
    await Promise.all([this.transcript.close(), this.sandbox?.close()]);
  }

  /** However `work` ends, this waits until every process that it launched is confirmed gone, or else fails the run. */
  async withProcesses<T>(
    { needs, ...request }: Pick<TreeRequest, 'purpose' | 'directory' | 'onOutput'> & { needs?: Needs },
    work: (tree: Tree) => Promise<T>,
  ): Promise<T> {
    this.signal.throwIfAborted();
    const { marker, brief, harness } = this.task;
    const workspace = workspaceOf(this.config, this.task.workspace)?.name;
    const ofTask = { marker, permission: brief.permission, workspace, harness };
    const { place } = this;
    const access = laneAccess(request.purpose, this.task);
    const step = { ...needs, directory: request.directory, place, isWritable: access === 'write' };
    const confinement = access && this.sandbox?.confine(step);
    const tree = this.#deps.newTree({ ...request, ...ofTask, place, confine: confinement?.start });
    const [result] = await Promise.allSettled([work(tree)]);
    confinement?.seal();
    const isGone = await tree.stop();
    const blocked = (await confinement?.finish()) ?? [];
    if (!isGone) {
      this.survivors = tree;
      throw new TaskAbort('exit_unconfirmed');
    }
    await this.note([...blocked, ...noteOn('points_into_lane', tree.pointersIntoLane())]);
    if (confinement?.failure) throw confinement.failure;
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  }
}
