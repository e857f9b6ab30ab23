import { z } from 'zod';
import { EMPTY_SCOPE, Scope, withTurn } from '../model/scope.ts';
import { NO_SPEND, Spend, spendOf, spentOn } from '../model/spend.ts';
import { offers, type Task } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import type { Turn } from '../model/turn.ts';
import type { Collection, Key, Records, Write } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { unlessDamaged } from './damage.ts';
import { TurnRecords } from './turn-records.ts';

/** Filed turns and the indexes over them. Nothing here is read at start-up, so a long history does not slow that. */
export class Archive {
  readonly #turns: TurnRecords;
  readonly #scopes: Collection<Scope>;
  readonly #days: Collection<Spend>;
  readonly #turnOf: Record<'task' | 'request', Collection<string>>;
  readonly #pending: Collection<true>;
  readonly #setAll: Records['setAll'];
  readonly #deleteAll: Records['deleteAll'];
  readonly #log: Log;

  constructor({ collections, setAll, deleteAll }: Records, log: Log) {
    this.#setAll = setAll;
    this.#deleteAll = deleteAll;
    this.#turns = new TurnRecords(collections, 'turns', log);
    this.#scopes = collections('scopes', Scope);
    this.#days = collections('days', Spend);
    this.#turnOf = { task: collections('tasks', z.string()), request: collections('requests', z.string()) };
    this.#pending = collections('pending', z.literal(true));
    this.#log = log;
  }

  /** A turn is filed again after each late change, such as an Undo. Its cost is counted only the first time. */
  async file(turn: Turn): Promise<void> {
    const { id, thread, tasks, requests } = turn;
    const isPending = tasks.some((task) => offers(task, 'pending'));
    await this.#setAll([
      ...(await this.#turns.writes([turn])),
      ...tasks.map((task) => ({ collection: 'tasks', key: task.id, value: id })),
      ...requests.map(({ key }) => ({ collection: 'requests', key, value: id })),
      ...(isPending ? [{ collection: 'pending', key: id, value: true }] : []),
      ...((await this.turn(id)) ? [] : await this.#spendWrites(turn)),
      this.scopeWrite(thread, withTurn(await this.scope(thread), turn)),
    ]);
    if (!isPending) await this.#pending.delete(id);
  }

  /**
   * The turns go last, in one write, so that after a kill no index leads nowhere, and the next pruning finds them again. A
   * scope goes with its last turn, unless it has a choice from after `idleSince`. The days' totals stay.
   */
  async remove(turns: readonly Turn[], idleSince: number): Promise<void> {
    const writes: Write[] = [];
    const keys: Key[] = await this.#turns.keysOf(turns);
    for (const [key, thread] of new Map(turns.map(({ thread }) => [scopeOf(thread), thread]))) {
      const stored = await this.scope(thread);
      const scope = { ...stored, turns: stored.turns.filter(({ id }) => !turns.some((turn) => turn.id === id)) };
      const chosenAt = Math.max(scope.workspace?.at ?? 0, scope.harness?.at ?? 0, scope.renewedAt);
      if (scope.turns.length === 0 && chosenAt < idleSince) keys.push({ collection: 'scopes', key });
      else if (scope.turns.length < stored.turns.length) writes.push(this.scopeWrite(thread, scope));
    }
    for (const { tasks, requests } of turns) {
      for (const { id } of tasks) keys.push({ collection: 'tasks', key: id });
      for (const { key } of requests) keys.push({ collection: 'requests', key });
    }
    if (writes.length > 0) await this.#setAll(writes);
    await this.#deleteAll(keys);
  }

  turn(id: string): Promise<Turn | undefined> {
    return this.#turns.get(id);
  }

  turnIdOf(kind: 'task' | 'request', key: string): Promise<string | undefined> {
    return this.#turnOf[kind].get(key);
  }

  async scope(thread: Thread): Promise<Scope> {
    const rebuild = async (): Promise<Scope> => {
      const turns = await this.#filed((turn) => scopeOf(turn.thread) === scopeOf(thread));
      return turns.reduce(withTurn, EMPTY_SCOPE);
    };
    return (await unlessDamaged(this.#scopes.get(scopeOf(thread)), this.#log, rebuild)) ?? EMPTY_SCOPE;
  }

  scopeWrite(thread: Thread, scope: Scope): Write {
    return { collection: 'scopes', key: scopeOf(thread), value: scope };
  }

  /** The day's spend, given the live turns, some of which may have been filed before. */
  async spend(day: string, live: readonly Turn[], now: number): Promise<Spend> {
    let spend = await this.#day(day);
    for (const turn of live) {
      const tasks = ranOn(day, turn, now);
      if (tasks.length > 0 && !(await this.turn(turn.id))) spend = spendOf(tasks, spend);
    }
    return spend;
  }

  /** Newest first. */
  async *turns(which: 'all' | 'pending'): AsyncIterable<Turn> {
    if (which === 'all') return yield* this.#turns.all();
    for await (const [id] of this.#pending.entries()) {
      const turn = await this.turn(id);
      if (turn) yield turn;
    }
  }

  #spendWrites(turn: Turn): Promise<Write[]> {
    const days = new Set(turn.tasks.filter(({ runs }) => runs.length > 0).map((task) => spentOn(task, turn.startedAt)));
    const write = async (day: string): Promise<Write> => ({
      collection: 'days',
      key: day,
      value: spendOf(ranOn(day, turn), await this.#day(day)),
    });
    return Promise.all([...days].map(write));
  }

  /** A damaged total is added up again, since starting from nothing would hand out the day's budget twice. */
  async #day(day: string): Promise<Spend> {
    const rebuild = async (): Promise<Spend> => {
      const turns = await this.#filed((turn) => ranOn(day, turn).length > 0);
      return spendOf(turns.flatMap((turn) => ranOn(day, turn)));
    };
    return (await unlessDamaged(this.#days.get(day), this.#log, rebuild)) ?? NO_SPEND;
  }

  /** Matching turns, oldest first. This reads the whole archive, so it is used only to rebuild a damaged record. */
  async #filed(wanted: (turn: Turn) => boolean): Promise<Turn[]> {
    const turns: Turn[] = [];
    for await (const turn of this.turns('all')) if (wanted(turn)) turns.push(turn);
    return turns.reverse();
  }
}

function ranOn(day: string, turn: Turn, now: number = turn.startedAt): Task[] {
  return turn.tasks.filter((task) => task.runs.length > 0 && spentOn(task, now) === day);
}
