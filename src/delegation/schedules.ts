import { Refusal } from '../model/request.ts';
import { FIRING_KEY, type Firing, ScheduleState } from '../model/schedule.ts';
import { code, say } from '../model/text.ts';
import type { Thread } from '../model/thread.ts';
import { isOpen } from '../model/turn.ts';
import { ChatError } from '../ports/chat.ts';
import type { Collection, Collections } from '../ports/collections.ts';
import type { Log } from '../ports/log.ts';
import type { Settings } from '../settings/config.ts';
import { nextDue } from '../settings/cron.ts';
import type { Schedule } from '../settings/schema.ts';
import { unlessDamaged } from '../store/damage.ts';
import type { LedgerReader } from '../store/reader.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { messageOf } from '../util/strings.ts';
import { after, unlessAborted } from '../util/timers.ts';

/** A timer does not count the time that the machine sleeps, so the clock is read at least this often. */
const LONGEST_GAP_MS = 60_000;
/** A clock that is set back further than this was simply wrong, and the schedules do not wait for it to catch up. */
const LONGEST_SET_BACK_MS = 2 * 86_400_000;

export interface NamedSchedule extends Schedule {
  name: string;
}

export interface ScheduleEntry extends NamedSchedule, ScheduleState {
  /** Another host of the same gateway runs it. */
  isElsewhere: boolean;
}

/** What happens in chat when a schedule is due. */
export interface Firings {
  /** Opens the thread and makes the request. It is called again with the same firing until it resolves, or fails for good. */
  run(schedule: NamedSchedule, firing: Firing): Promise<Thread>;
  skipped(schedule: NamedSchedule, last: NonNullable<ScheduleState['last']>): Promise<void>;
}

interface Deps {
  settings: Settings;
  ledger: Pick<LedgerReader, 'findRequest'>;
  collections: Collections;
  log: Log;
}

/** Decides when each schedule fires: once for each of its times, whatever restarts, sleeps and clock changes come between. */
export class Schedules {
  /** The names of those that the gateway has given to other hosts. */
  elsewhere: readonly string[] = [];
  readonly #deps: Deps;
  readonly #states: Collection<ScheduleState>;
  readonly #names = new KeyedMutex();
  readonly #stopping = new AbortController();
  #firings: Firings | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.#states = deps.collections('schedules', ScheduleState);
  }

  start(firings: Firings): Promise<void> {
    this.#firings = firings;
    return this.check();
  }

  stop(): Promise<void> {
    this.#stopping.abort(new ChatError('unavailable', 'the bot is stopping'));
    clearTimeout(this.#timer);
    return this.#names.idle();
  }

  /** Fires what is due, and sets the timer for what comes next. Call it when the config has changed. Never rejects. */
  async check(): Promise<void> {
    if (!this.#firings || this.#stopping.signal.aborted) return;
    const schedules = this.#configured();
    const waits = schedules.map((schedule) => (nextDue(schedule, Date.now()) ?? Number.POSITIVE_INFINITY) - Date.now());
    clearTimeout(this.#timer);
    if (waits.length > 0) this.#timer = after(Math.min(...waits, LONGEST_GAP_MS), () => void this.check());
    const checks = schedules.map((schedule) => this.#names.run(schedule.name, () => this.#check(schedule)));
    for (const result of await Promise.allSettled([...checks, this.#forgetRemoved()])) {
      if (result.status === 'rejected') this.#deps.log.error({ error: messageOf(result.reason) }, 'a schedule failed');
    }
  }

  list(): Promise<ScheduleEntry[]> {
    return Promise.all(
      this.#configured().map(async (schedule) => ({
        ...schedule,
        ...(await this.#stateOf(schedule)),
        isElsewhere: this.elsewhere.includes(schedule.name),
      })),
    );
  }

  /** With nobody, it is resumed. The times that pass during a pause are not made up. */
  setPausedBy(schedule: NamedSchedule, pausedBy: string | undefined): Promise<ScheduleState> {
    return this.#names.run(schedule.name, async () => {
      const state = await this.#stateOf(schedule);
      if (!state.pausedBy && !pausedBy) return state;
      return this.#save(schedule, { ...state, pausedBy, firing: undefined, until: Math.max(state.until, Date.now()) });
    });
  }

  runNow(schedule: NamedSchedule, { key, by }: Required<Pick<Firing, 'key' | 'by'>>): Promise<ScheduleState> {
    return this.#names.run(schedule.name, async () => {
      if (!this.#firings) throw new Refusal('unavailable', say`Schedules run only while the bot is running.`);
      const state = await this.#stateOf(schedule);
      if (await this.#isRunning(state))
        throw new Refusal('busy', say`The last run of ${code(schedule.name)} has not ended, so nothing was started.`);
      const firing = state.firing ?? { key: `${FIRING_KEY}${key}`, due: Date.now(), by };
      return this.#fire(schedule, await this.#save(schedule, { ...state, firing }));
    });
  }

  async #check(schedule: NamedSchedule): Promise<void> {
    const stored = await this.#stored(schedule.name);
    const state = await this.#fire(schedule, await this.#stateOf(schedule));
    const [now, due] = [Date.now(), nextDue(schedule, state.until)];
    if (due === undefined || due > now) {
      if (stored?.until !== state.until || stored.times !== state.times) await this.#save(schedule, state);
      return;
    }
    const passed = { ...state, until: now };
    if (state.firing) await this.#save(schedule, { ...passed, firing: { ...state.firing, isSeveral: true } });
    else if (state.pausedBy || this.elsewhere.includes(schedule.name)) await this.#save(schedule, passed);
    else if (state.last && (await this.#isRunning(state))) {
      await this.#save(schedule, passed);
      await this.#firings?.skipped(schedule, state.last);
    } else {
      const key = `${FIRING_KEY}${schedule.name}:${schedule.channel}:${due}`;
      const isSeveral = (nextDue(schedule, due) ?? Number.POSITIVE_INFINITY) <= now;
      await this.#fire(schedule, await this.#save(schedule, { ...passed, firing: { key, due, isSeveral } }));
    }
  }

  /** Runs the stored firing, if there is one. After a passing fault it stays stored, for the next check. */
  async #fire(schedule: NamedSchedule, state: ScheduleState): Promise<ScheduleState> {
    const { firing, problem: _problem, ...rest } = state;
    if (!firing || !this.#firings || this.#stopping.signal.aborted) return state;
    const outcome = await unlessAborted(this.#firings.run(schedule, firing), this.#stopping.signal).then(
      (thread) => ({ last: { key: firing.key, thread } }),
      (error) => {
        this.#deps.log.error({ schedule: schedule.name, error: messageOf(error) }, 'could not start a schedule');
        const isFinal = error instanceof ChatError && !error.isTransient;
        return { problem: messageOf(error), firing: isFinal ? undefined : firing };
      },
    );
    return this.#save(schedule, { ...rest, ...outcome });
  }

  /** A schedule that is new, or has new times, counts from now. So does one that a wrong clock has put far ahead. */
  async #stateOf({ name, cron, timezone }: NamedSchedule): Promise<ScheduleState> {
    const [stored, now, times] = [await this.#stored(name), Date.now(), `${cron} ${timezone ?? ''}`];
    const holds = stored?.times === times && stored.until < now + LONGEST_SET_BACK_MS;
    return holds ? stored : { since: now, ...stored, times, until: now };
  }

  async #isRunning({ last }: ScheduleState): Promise<boolean> {
    const turn = last && (await this.#deps.ledger.findRequest(last.key));
    return turn !== undefined && isOpen(turn);
  }

  /** Otherwise a schedule that is put back would make up for the time that it was away. */
  async #forgetRemoved(): Promise<void> {
    for await (const [name] of this.#states.entries()) {
      await this.#names.run(name, async () => {
        if (!Object.hasOwn(this.#deps.settings().schedules, name)) await this.#states.delete(name);
      });
    }
  }

  #stored(name: string): Promise<ScheduleState | undefined> {
    return unlessDamaged(this.#states.get(name), this.#deps.log, () => undefined);
  }

  async #save({ name }: NamedSchedule, state: ScheduleState): Promise<ScheduleState> {
    await this.#states.set(name, state);
    return state;
  }

  #configured(): NamedSchedule[] {
    return Object.entries(this.#deps.settings().schedules).map(([name, schedule]) => ({ ...schedule, name }));
  }
}
