import type { Checkpoint } from '../model/origin.ts';
import type { Scope } from '../model/scope.ts';
import type { Task } from '../model/task.ts';
import type { Thread } from '../model/thread.ts';
import type { Turn } from '../model/turn.ts';
import type { Write } from '../ports/collections.ts';
import type { Clock } from '../util/clock.ts';
import type { Archive } from './archive.ts';
import { LedgerReader } from './reader.ts';
import type { Transition } from './transitions.ts';

/** What a transaction has changed, for the ledger to store. */
export interface Staged {
  turns: Map<string, Turn>;
  scopes: Write[];
  mustPersist: boolean;
  afterCommit: (() => void)[];
}

/** Changes that are stored together or not at all. Its reads see the turns as it has changed them so far. */
export class Transaction extends LedgerReader {
  readonly #staged: Staged;

  constructor(liveTurns: Map<string, Turn>, archive: Archive, clock: Clock, staged: Staged) {
    super(new Map(liveTurns), archive, clock);
    this.#staged = staged;
  }

  stamp(): number {
    return this.clock.stamp();
  }

  /** Stores a turn to which admission has added a request and its queued tasks. */
  admit(turn: Turn): Turn {
    this.#staged.mustPersist = true;
    return this.#stage(turn);
  }

  /** Stores a turn with a task that goes on from one that is ending. An end holds even if the store fails, and so does this. */
  extend(turn: Turn): Turn {
    return this.#stage(turn);
  }

  async apply(id: string, transition: Transition): Promise<Task> {
    const found = await this.findTask(id);
    if (!found) throw new Error(`task ${id} is not on record`);
    const task = transition.applyTo(found.task, this.stamp());
    this.#staged.mustPersist ||= transition.mustPersist;
    this.#stage({ ...found.turn, tasks: found.turn.tasks.map((other) => (other.id === id ? task : other)) });
    return task;
  }

  async setCheckpoint(request: string, checkpoint: Checkpoint): Promise<void> {
    const turn = await this.findRequest(request);
    const requests = turn?.requests.map((other) => (other.key === request ? { ...other, checkpoint } : other));
    if (turn && requests) this.#stage({ ...turn, requests });
  }

  /** A transaction can change each scope once. */
  async changeScope(thread: Thread, change: Partial<Scope>): Promise<void> {
    this.#staged.mustPersist = true;
    this.#staged.scopes.push(this.archive.scopeWrite(thread, { ...(await this.archive.scope(thread)), ...change }));
  }

  /** `action` runs once the changes stand, and before the next transaction begins. */
  afterCommit(action: () => void): void {
    this.#staged.afterCommit.push(action);
  }

  #stage(turn: Turn): Turn {
    const next = this.#staged.turns.has(turn.id) ? turn : { ...turn, revision: turn.revision + 1 };
    this.#staged.turns.set(next.id, next);
    this.liveTurns.set(next.id, next);
    return next;
  }
}
