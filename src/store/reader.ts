import { type Scope, type ThreadState, withTurn } from '../model/scope.ts';
import { dayOf, type Spend } from '../model/spend.ts';
import type { Task } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { type Turn, tasksOf } from '../model/turn.ts';
import type { Clock } from '../util/clock.ts';
import type { Archive } from './archive.ts';
import { DamagedRecord } from './damage.ts';

export interface Found {
  turn: Turn;
  task: Task;
}

/** Looks up turns and tasks, first among the live turns in memory and then in the archive. */
export class LedgerReader {
  /** The source of every time in the records. Compare those with this clock, and not with the system's. */
  readonly clock: Clock;
  protected readonly liveTurns: Map<string, Turn>;
  protected readonly archive: Archive;

  constructor(liveTurns: Map<string, Turn>, archive: Archive, clock: Clock) {
    this.clock = clock;
    this.liveTurns = liveTurns;
    this.archive = archive;
  }

  live(): Turn[] {
    return [...this.liveTurns.values()];
  }

  liveTurn(id: string): Turn | undefined {
    return this.liveTurns.get(id);
  }

  async findTask(id: string): Promise<Found | undefined> {
    const turn = await this.#find('task', id, ({ tasks }) => tasks.some((task) => task.id === id));
    const task = turn?.tasks.find((other) => other.id === id);
    return turn && task && { turn, task };
  }

  findRequest(key: string): Promise<Turn | undefined> {
    return this.#find('request', key, ({ requests }) => requests.some((request) => request.key === key));
  }

  async thread(thread: Thread): Promise<ThreadState> {
    const live = this.live().filter((turn) => scopeOf(turn.thread) === scopeOf(thread));
    const scope: Scope = live.reduce(withTurn, await this.archive.scope(thread));
    const turns = await Promise.all(scope.turns.map(({ id }) => this.#turn(id)));
    return { thread, scope, turns: turns.filter((turn) => turn !== undefined) };
  }

  /** The tasks of the thread that this task belongs to, oldest first. */
  async threadTasks(id: string): Promise<Task[]> {
    const found = await this.findTask(id);
    return found ? tasksOf((await this.thread(found.turn.thread)).turns) : [];
  }

  /** The live turns, then the filed ones, each newest first. `pending` skips filed turns with no pending artifact. */
  async *turns(which: 'all' | 'pending'): AsyncIterable<Turn> {
    const live = new Map(this.liveTurns);
    yield* [...live.values()].sort((a, b) => b.startedAt - a.startedAt);
    for await (const turn of this.archive.turns(which)) if (!live.has(turn.id)) yield turn;
  }

  spendToday(): Promise<Spend> {
    const now = this.clock.now();
    return this.archive.spend(dayOf(now), this.live(), now);
  }

  async #turn(id: string): Promise<Turn | undefined> {
    return this.liveTurns.get(id) ?? this.archive.turn(id);
  }

  async #find(kind: 'task' | 'request', key: string, holds: (turn: Turn) => boolean): Promise<Turn | undefined> {
    const live = this.live().find(holds);
    if (live) return live;
    const id = await this.archive.turnIdOf(kind, key);
    if (id === undefined) return undefined;
    const turn = await this.#turn(id);
    // If a damaged turn counted as absent, a replay of its request would look new and run again.
    if (!turn && kind === 'request') throw new DamagedRecord(`the record of turn ${id} is damaged`);
    return turn;
  }
}
