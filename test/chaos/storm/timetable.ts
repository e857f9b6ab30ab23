import { rowsIn } from '../world/boards.ts';
import type { World } from '../world/world.ts';
import type { People, Thread } from './people.ts';
import type { Request, Requests } from './requests.ts';

/** Each schedule has one time, or is run once by hand. So a second thread under its name is a second firing. */
export interface Schedule {
  request: Request;
  due?: number;
  /** A bot had it on record before its time came. */
  isOwed?: boolean;
  thread?: Thread;
}

export const CHANNEL = 'CSCHEDULES';
const MINUTE_MS = 60_000;
/** So many stay in the config after they have run, where they could fire again. */
const KEPT = 4;

export class Timetable {
  readonly all: Schedule[] = [];
  readonly #world: World;
  readonly #requests: Requests;
  readonly #people: People;
  #closedAt: number | undefined;

  constructor(world: World, requests: Requests, people: People) {
    this.#world = world;
    this.#requests = requests;
    this.#people = people;
  }

  add(due?: number): Schedule {
    const schedule = { request: this.#requests.compose('scheduled'), due };
    this.all.push(schedule);
    return schedule;
  }

  addNextMinute(): void {
    const due = Math.ceil(Date.now() / MINUTE_MS) * MINUTE_MS;
    if (!this.all.some((schedule) => schedule.due === due)) this.add(due);
  }

  /** A bot has had these, and has stopped cleanly. It stores a new schedule only after it has confirmed the reload. */
  confirm(names: readonly string[]): void {
    for (const one of this.all) one.isOwed ||= names.includes(one.request.token) && Date.now() < (one.due ?? 0);
  }

  /** From now on, the config keeps only those that are overdue or have begun, so that the last lives start nothing new. */
  close(): void {
    this.#closedAt = Date.now();
  }

  isOverdue({ isOwed = false, due = 0 }: Schedule): boolean {
    return isOwed && due < (this.#closedAt ?? Date.now());
  }

  /** The config's `schedules`. */
  section(): Record<string, object> {
    this.openings();
    const stays = (schedule: Schedule, index: number): boolean =>
      schedule.thread
        ? index >= this.all.length - KEPT || rowsIn(schedule.thread).length === 0
        : this.#closedAt === undefined || this.isOverdue(schedule);
    const entries = this.all.filter(stays).map(({ request: { token, text }, due }) => {
      const time = new Date(due ?? 0);
      const cron = due ? `${time.getUTCMinutes()} ${time.getUTCHours()} * * *` : '0 0 29 2 *';
      return [token, { cron, timezone: 'UTC', channel: CHANNEL, as: 'UALICE', request: text }];
    });
    return Object.fromEntries(entries);
  }

  /** The name in each post that has opened a schedule's thread. People take up each such thread like any other. */
  openings(): string[] {
    const { slack, platforms } = this.#world;
    return slack.posts(CHANNEL).map(({ ts, text }) => {
      const name = /^Schedule (\w+)/.exec(text)?.[1] ?? '';
      const schedule = this.all.find(({ request }) => request.token === name);
      if (schedule && !schedule.thread) {
        schedule.thread = { platform: platforms[0], id: ts, requests: [schedule.request], pressed: [] };
        this.#people.threads.push(schedule.thread);
      }
      return name;
    });
  }
}
