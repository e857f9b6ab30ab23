import type { Asks } from '../delegation/asks.ts';
import type { ProgressTracker } from '../delegation/progress-tracker.ts';
import type { Deliveries } from '../lanes/deliver/deliveries.ts';
import type { Lanes } from '../lanes/lanes.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Task } from '../model/task.ts';
import type { Coordinators } from '../ports/coordinator.ts';
import type { Log } from '../ports/log.ts';
import type { ThreadContextReader } from '../ports/thread-context.ts';
import type { ProcessTree } from '../process/tree.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Transcript, Transcripts } from '../store/transcripts.ts';
import type { Mask } from '../util/mask.ts';
import type { HarnessRegistry } from './harness-registry.ts';

export type Tree = Pick<ProcessTree, 'launch' | 'remember' | 'stop'>;

export interface RunnerParts {
  config: Config;
  ledger: Ledger;
  lanes: Lanes;
  deliveries: Deliveries;
  workspaces: Workspaces;
  roster: HarnessRegistry;
  monitor: ProgressTracker;
  asks: Asks;
  threads?: ThreadContextReader;
  crews?: Coordinators;
  transcripts: Transcripts;
  log: Log;
  newTree(options: { marker: string; directory: string; onOutput?(): void }): Tree;
}

const NOTES_KEPT = 8;

/** One task's way through its run: what every step of it needs. */
export class RunContext {
  readonly parts: RunnerParts;
  readonly signal: AbortSignal;
  readonly transcript: Transcript;
  readonly mask: Mask;
  /** As last recorded. */
  task: Task;
  /** Processes that could not be confirmed gone. The tree knows some of them in ways that a new one would not. */
  survivors: Tree | undefined;

  constructor(parts: RunnerParts, task: Task, signal: AbortSignal) {
    this.parts = parts;
    this.task = task;
    this.signal = signal;
    this.mask = parts.config.mask;
    this.transcript = parts.transcripts.open(task);
  }

  async record(change: Partial<Task>, notes: readonly Note[] = []): Promise<void> {
    const { ledger } = this.parts;
    const distinct = (all: Note[]): Note[] => [...new Map(all.map((note) => [JSON.stringify(note), note])).values()];
    this.task = await ledger.exclusive(() =>
      ledger.amend(this.task.id, 'report', (task) => ({
        ...task,
        ...change,
        notes: distinct([...task.notes, ...notes]).slice(-NOTES_KEPT),
      })),
    );
  }

  /** However `work` ends, nothing goes on until every process that it launched is confirmed gone. */
  async withProcesses<T>(directory: string, work: (tree: Tree) => Promise<T>, onOutput?: () => void): Promise<T> {
    this.signal.throwIfAborted();
    const tree = this.parts.newTree({ marker: this.task.marker, directory, onOutput });
    const [result] = await Promise.allSettled([work(tree)]);
    if (!(await tree.stop())) {
      this.survivors = tree;
      throw new TaskAbort('exit_unconfirmed');
    }
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  }
}
