import { z } from 'zod';
import { EMPTY_SCOPE, Scope, withTurn } from '../model/scope.ts';
import { NO_SPEND, Spend, spendOf, spentOn } from '../model/spend.ts';
import { offers, type Task } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { Turn } from '../model/turn.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import { unlessDamaged } from './damage.ts';

/** `counted` names the last turns added, so that filing one again after a crash does not count it twice. */
const Day = Spend.extend({ counted: z.array(z.string()) });
type Day = z.infer<typeof Day>;
const COUNTED_TURNS = 100;

/** Settled turns and the indexes over them. Nothing here is read at start-up, so its size costs nothing. */
export class Archive {
  readonly #turns: Collection<Turn>;
  readonly #scopes: Collection<Scope>;
  readonly #days: Collection<Day>;
  readonly #turnOf: Record<'task' | 'request', Collection<string>>;
  readonly #pending: Collection<true>;
  readonly #log: Log;

  constructor(collections: Collections, log: Log) {
    this.#turns = collections('turns', Turn);
    this.#scopes = collections('scopes', Scope);
    this.#days = collections('days', Day);
    this.#turnOf = { task: collections('tasks', z.string()), request: collections('requests', z.string()) };
    this.#pending = collections('pending', z.literal(true));
    this.#log = log;
  }

  /** Safe to repeat from any point: the turn itself is written last. */
  async file(turn: Turn): Promise<void> {
    if (!(await this.turn(turn.id))) {
      for (const task of turn.tasks) await this.#turnOf.task.set(task.id, turn.id);
      for (const request of turn.requests) await this.#turnOf.request.set(request.key, turn.id);
      await this.#count(turn);
    }
    await this.setScope(turn.thread, withTurn(await this.scope(turn.thread), turn));
    if (turn.tasks.some((task) => offers(task, 'pending'))) await this.#pending.set(turn.id, true);
    else await this.#pending.delete(turn.id);
    await this.#turns.set(turn.id, turn);
  }

  turn(id: string): Promise<Turn | undefined> {
    return unlessDamaged(this.#turns.get(id), this.#log, () => undefined);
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

  setScope(thread: Thread, scope: Scope): Promise<void> {
    return this.#scopes.set(scopeOf(thread), scope);
  }

  /** The day's spend, given the live turns, some of which may have been filed before. */
  async spend(day: string, live: readonly Turn[], now: number): Promise<Spend> {
    const { counted, ...filed } = await this.#day(day);
    let spend: Spend = filed;
    for (const turn of live) {
      const tasks = ranOn(day, turn, now);
      if (tasks.length > 0 && !counted.includes(turn.id) && !(await this.turn(turn.id))) spend = spendOf(tasks, spend);
    }
    return spend;
  }

  /** Newest first. */
  async *turns(which: 'all' | 'pending'): AsyncIterable<Turn> {
    if (which === 'all') {
      for await (const [, turn] of this.#turns.entries()) yield turn;
      return;
    }
    for await (const [id] of this.#pending.entries()) {
      const turn = await this.turn(id);
      if (turn) yield turn;
    }
  }

  async #count(turn: Turn): Promise<void> {
    const ran = turn.tasks.filter((task) => task.runs.length > 0);
    for (const day of new Set(ran.map((task) => spentOn(task, turn.startedAt)))) {
      const before = await this.#day(day);
      if (before.counted.includes(turn.id)) continue;
      const counted = [...before.counted, turn.id].slice(-COUNTED_TURNS);
      await this.#days.set(day, { ...spendOf(ranOn(day, turn), before), counted });
    }
  }

  /** A damaged total is added up again, since starting from nothing would hand out the day's budget twice. */
  async #day(day: string): Promise<Day> {
    const rebuild = async (): Promise<Day> => {
      const turns = await this.#filed((turn) => ranOn(day, turn).length > 0);
      return { ...spendOf(turns.flatMap((turn) => ranOn(day, turn))), counted: [] };
    };
    return (await unlessDamaged(this.#days.get(day), this.#log, rebuild)) ?? { ...NO_SPEND, counted: [] };
  }

  /** Oldest first. It reads every turn, so it only stands in for a damaged record until the next write mends it. */
  async #filed(wanted: (turn: Turn) => boolean): Promise<Turn[]> {
    const turns: Turn[] = [];
    for await (const turn of this.turns('all')) if (wanted(turn)) turns.push(turn);
    return turns.reverse();
  }
}

function ranOn(day: string, turn: Turn, now: number = turn.startedAt): Task[] {
  return turn.tasks.filter((task) => task.runs.length > 0 && spentOn(task, now) === day);
}
