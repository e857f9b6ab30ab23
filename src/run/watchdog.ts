import { TaskAbort } from '../model/failure.ts';
import type { Limits } from '../settings/schema.ts';
import { duration } from '../util/format.ts';
import { type Countdown, countdown } from '../util/timers.ts';

const MOST_TOOLS = 1000;

/** Aborts its signal when a harness has been silent for too long. A running tool is given longer. */
export class Watchdog {
  readonly #limits: Pick<Limits, 'idleTimeout' | 'toolIdleTimeout'>;
  /** How long ago the harness was last busy without printing anything, such as by waiting for its workers. */
  readonly #idleMs: () => number;
  readonly #controller = new AbortController();
  readonly #tools = new Set<string>();
  #timer: Countdown | undefined;
  #stopped = false;
  #paused = false;

  constructor(limits: Pick<Limits, 'idleTimeout' | 'toolIdleTimeout'>, idleMs: () => number = () => Infinity) {
    this.#idleMs = idleMs;
    this.#limits = limits;
    this.#arm();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  reset(): void {
    this.#timer?.restart();
  }

  tool(id: string, running: boolean): void {
    if (!running) this.#tools.delete(id);
    else if (this.#tools.size < MOST_TOOLS) this.#tools.add(id);
    this.#arm();
  }

  /** The time spent waiting for a person does not count as the harness's silence. */
  async pausedDuring<T>(wait: () => Promise<T>): Promise<T> {
    this.#paused = true;
    this.#arm();
    return wait().finally(() => {
      this.#paused = false;
      this.#arm();
    });
  }

  stop(): void {
    this.#stopped = true;
    this.#arm();
  }

  #arm(): void {
    this.#timer?.stop();
    const inTool = this.#tools.size > 0;
    const ms = inTool ? this.#limits.toolIdleTimeout : this.#limits.idleTimeout;
    const expire = (): void => {
      if (this.#idleMs() < ms) this.#arm();
      else this.#controller.abort(new TaskAbort(inTool ? 'tool_timeout' : 'idle_timeout', duration(ms)));
    };
    this.#timer = this.#stopped || this.#paused ? undefined : countdown(ms, expire);
  }
}
