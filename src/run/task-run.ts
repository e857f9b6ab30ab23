import { EventEmitter } from 'node:events';
import { TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import { type Activity, PREPARING } from '../model/progress.ts';
import type { Task } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import type { Log } from '../ports/log.ts';
import type { NewTree, Tree, TreeRequest } from '../process/tree.ts';
import type { Config, Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Found } from '../store/reader.ts';
import type { Transcript, Transcripts } from '../store/transcripts.ts';
import { addNotes, type Transition } from '../store/transitions.ts';
import type { RunHandle } from './handle.ts';

export interface TaskRunDeps {
  settings: Settings;
  ledger: Ledger;
  transcripts: Transcripts;
  newTree: NewTree;
  log: Log;
}

/** One task while it runs. Every step of the run is given this, to read and change the record and to launch processes. */
export class TaskRun {
  readonly events = new EventEmitter<{ activity: [Activity] }>();
  readonly signal: AbortSignal;
  readonly thread: Thread;
  readonly ledger: Ledger;
  readonly transcript: Transcript;
  readonly log: Log;
  /** Present while the harness runs. */
  approvals: Pick<RunHandle, 'answer'> | undefined;
  /** Processes that could not be confirmed gone. Their tree is kept, since it knows members that a new one would miss. */
  survivors: Tree | undefined;
  readonly #settings: Settings;
  readonly #newTree: NewTree;
  readonly #atStart: Found;
  #activity = PREPARING;

  constructor({ settings, ledger, transcripts, newTree, log }: TaskRunDeps, found: Found, signal: AbortSignal) {
    this.signal = signal;
    this.thread = found.turn.thread;
    this.ledger = ledger;
    this.transcript = transcripts.open(found.task);
    this.log = log;
    this.#settings = settings;
    this.#newTree = newTree;
    this.#atStart = found;
  }

  /** The record as it is now. */
  get task(): Task {
    const { turn, task } = this.#atStart;
    return this.ledger.liveTurn(turn.id)?.tasks.find(({ id }) => id === task.id) ?? task;
  }

  get config(): Config {
    return this.#settings();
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

  /** However `work` ends, this waits until every process that it launched is confirmed gone, or else fails the run. */
  async withProcesses<T>(
    request: Omit<TreeRequest, 'marker' | 'permission'>,
    work: (tree: Tree) => Promise<T>,
  ): Promise<T> {
    this.signal.throwIfAborted();
    const tree = this.#newTree({ ...request, marker: this.task.marker, permission: this.task.brief.permission });
    const [result] = await Promise.allSettled([work(tree)]);
    if (!(await tree.stop())) {
      this.survivors = tree;
      throw new TaskAbort('exit_unconfirmed');
    }
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  }
}
