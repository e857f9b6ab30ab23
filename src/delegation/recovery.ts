import type { TaskFailure } from '../model/failure.ts';
import { holdsLane, isQuarantined } from '../model/task.ts';
import type { Log } from '../ports/log.ts';
import type { Runner } from '../run/handle.ts';
import type { Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Found } from '../store/reader.ts';
import { finishAgent, liftQuarantine } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { pause } from '../util/timers.ts';
import { settleTask } from './settle.ts';

const RECHECK_MS = { first: 1000, longest: 30_000 };

/** Finishes the tasks that have processes or unsaved work but no run: those of a bot that crashed, and quarantined ones. */
export class Recovery {
  readonly #settings: Settings;
  readonly #ledger: Ledger;
  readonly #runner: Runner;
  readonly #log: Log;
  readonly #stopping = new AbortController();

  constructor({ settings, ledger, runner, log }: { settings: Settings; ledger: Ledger; runner: Runner; log: Log }) {
    this.#settings = settings;
    this.#ledger = ledger;
    this.#runner = runner;
    this.#log = log;
  }

  /** Settles what the last process left running, and goes on watching what it left in quarantine. */
  async afterRestart(): Promise<void> {
    const recover = async (found: Found): Promise<void> => {
      const { id } = found.task;
      if (isQuarantined(found.task)) return void this.watchQuarantine(id);
      const isGone = await this.#stopProcesses(found);
      const failure = isGone ? await this.#salvage(found) : { code: 'exit_unconfirmed' as const };
      const how = { log: this.#log, config: this.#settings(), isRestart: true };
      await this.#ledger.transaction((tx) => settleTask(tx, id, failure, how));
      if (!isGone) void this.watchQuarantine(id);
    };
    const left = this.#ledger.live().flatMap((turn) => turn.tasks.filter(holdsLane).map((task) => ({ turn, task })));
    await Promise.all(left.map(recover));
  }

  /** Tries to stop a quarantined task's processes, less and less often, and saves its work once they have gone. */
  async watchQuarantine(id: string): Promise<void> {
    const { signal } = this.#stopping;
    for (let ms = RECHECK_MS.first; ; ms = Math.min(ms * 2, RECHECK_MS.longest)) {
      await pause(ms, signal);
      const found = signal.aborted ? undefined : await this.#ledger.findTask(id);
      if (!found) return;
      if (!(await this.#stopProcesses(found))) continue;
      const failure = await this.#salvage(found);
      const how = { log: this.#log, config: this.#settings() };
      await this.#ledger.transaction((tx) => settleTask(tx, id, failure, how, liftQuarantine));
      return this.#log.info({ task: id }, 'quarantine lifted');
    }
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** Goes on from the stored phase. If the agent had finished, its outcome stands. Otherwise the task was interrupted. */
  async #salvage(found: Found): Promise<TaskFailure | undefined> {
    const { id, phase, failure, cancelledBy } = found.task;
    const interruption: TaskFailure = failure ?? { code: cancelledBy ? 'cancelled' : 'bot_stopped' };
    if (phase === 'preparing') return interruption;
    if (phase === 'working') await this.#ledger.apply(id, finishAgent({ failure: interruption }));
    return this.#runner.salvage(found);
  }

  /** A check that fails has confirmed nothing, so the task waits in quarantine for the next one. */
  #stopProcesses(found: Found): Promise<boolean> {
    return this.#runner.stopProcesses(found).catch((error) => {
      this.#log.error({ task: found.task.id, error: messageOf(error) }, 'could not check for processes');
      return false;
    });
  }
}
