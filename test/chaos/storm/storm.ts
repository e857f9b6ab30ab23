import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive } from '../../process/rig.ts';
import type { AgentRun, prepareBot } from '../../support/bot.ts';
import type { Program } from '../../support/program.ts';
import { type Effect, standingOf } from './checkout.ts';
import type { Dice } from './dice.ts';
import { processesNaming } from './processes.ts';
import { Tally } from './tally.ts';
import type { Traffic } from './traffic.ts';
import type { Weather } from './weather.ts';

type Bot = Awaited<ReturnType<typeof prepareBot>>;

interface Moment {
  inAdmission?: boolean;
  hasOpened?: boolean;
  /** The work that was half in the checkout already. */
  tornBefore?: readonly Effect[][];
}

/** Left to chance alone, hardly a kill would fall into the few milliseconds of an admission or an integration. */
const AIMS = [
  'start-up',
  'start-up',
  'recovery',
  'recovery',
  'any',
  'run',
  'admission',
  'integration',
  'write',
  'write',
] as const;
const READY = /Threadlane is ready/;
const STEP_MS = 100;
const MOST_TURNS = 300;
const KILLS_PER_STOP = 20;

/** Starts the bot again and again, and ends each of its lives. */
export class Storm {
  readonly endings = new Tally();
  /** Processes of a dead bot that were still there when the next one was ready. */
  readonly survivors = new Set<string>();
  readonly mishaps: string[] = [];
  readonly logs: string[] = [];
  readonly #bot: Bot;
  readonly #traffic: Traffic;
  readonly #weathers: readonly Weather[];
  readonly #dice: Dice;
  #orphans: string[] = [];
  #startMs = 1000;
  #owesRecovery = false;

  constructor(bot: Bot, traffic: Traffic, weathers: readonly Weather[], dice: Dice) {
    this.#bot = bot;
    this.#traffic = traffic;
    this.#weathers = weathers;
    this.#dice = dice;
  }

  async rage(kills: number): Promise<void> {
    const aim = this.#dice.deck(AIMS);
    for (let kill = 0; kill < kills && this.mishaps.length < 5; kill++) {
      if (kill % KILLS_PER_STOP === 0) {
        const program = await this.start();
        await this.#bustle(8);
        await this.#letSomeFinish(program);
        await this.stop(program);
      }
      await this.#kill(aim());
      if ((kill + 1) % KILLS_PER_STOP === 0) console.log(`${kill + 1} of ${kills} kills`);
    }
    for (const weather of this.#weathers) weather.clear();
  }

  async start(): Promise<Program> {
    const began = performance.now();
    const program = this.#bot.cli('start');
    // An exit is reported when this life is ended.
    if (!(await program.printed(READY).catch(() => false))) return program;
    this.#startMs = Math.min(performance.now() - began, 2000);
    this.#owesRecovery = false;
    const alive = processesNaming(this.#bot.control);
    for (const orphan of this.#orphans) if (alive.includes(orphan)) this.survivors.add(orphan);
    return program;
  }

  async stop(program: Program): Promise<void> {
    const { code } = await program.stop('SIGTERM');
    this.endings.add('SIGTERM');
    if (code !== 0) this.mishaps.push(`a stop ended with ${code}: ${program.output().slice(-600)}`);
    this.#bury(program);
    for (const orphan of this.#orphans) this.survivors.add(orphan);
  }

  async #kill(aim: (typeof AIMS)[number]): Promise<void> {
    if (aim === 'start-up' || aim === 'recovery') return this.#killEarly(aim);
    const program = await this.start();
    await this.#bustle(1 + this.#dice.below(4));
    const tornBefore = this.#torn();
    const waiting = this.#traffic.unacknowledged.size;
    await this.#approach(aim);
    const inAdmission = aim === 'admission' && this.#traffic.unacknowledged.size > waiting;
    await this.#end(program, { inAdmission, tornBefore });
  }

  /** Most of a start only loads code. Recovery begins when the store is opened. */
  async #killEarly(aim: 'start-up' | 'recovery'): Promise<void> {
    const watcher = watch(this.#bot.config.dataDir);
    let hasOpened = false;
    const opened = once(watcher, 'change').then(() => {
      hasOpened = true;
    });
    const program = this.#bot.cli('start');
    if (aim === 'recovery') await Promise.race([opened, program.printed(READY).catch(() => {})]);
    await sleep(this.#dice.below(Math.ceil(aim === 'recovery' ? this.#startMs / 5 : this.#startMs)));
    watcher.close();
    await this.#end(program, { hasOpened });
  }

  async #end(program: Program, moment: Moment): Promise<void> {
    const { code } = await program.stop('SIGKILL');
    if (code !== undefined) this.mishaps.push(`it exited by itself with ${code}: ${program.output().slice(-600)}`);
    else this.#classify(program.output(), moment);
    this.#bury(program);
    this.endings.add('SIGKILL that left harnesses behind', Number(this.#orphans.length > 0));
  }

  async #approach(aim: (typeof AIMS)[number]): Promise<void> {
    const [traffic, dice] = [this.#traffic, this.#dice];
    if (aim === 'admission') {
      await traffic.request();
      await sleep(dice.below(12));
    } else if (aim === 'run') {
      await traffic.request('endless');
      // However slow the machine is, the kill must leave a harness behind.
      const waits = ({ task, pid }: AgentRun): boolean => task.includes('wait end') && isAlive(pid);
      for (let turns = 0; turns < MOST_TURNS && !this.#bot.runs().slice(-6).some(waits); turns++) await sleep(STEP_MS);
      await sleep(dice.below(200));
    } else if (aim === 'integration' || aim === 'write') {
      const watcher = watch(join(this.#bot.repo.path, 'out'));
      const written = new Promise((resolve) => watcher.once('change', resolve));
      if ((dice.oneIn(3) && traffic.press('undo')) || traffic.press('integrate') || traffic.press('undo')) {
        if (aim === 'write') await Promise.race([written, sleep(1500)]);
        await sleep(dice.below(aim === 'write' ? 15 : 200));
      }
      watcher.close();
    }
  }

  /** On a slow machine no life would otherwise last long enough to leave a result to integrate. */
  async #letSomeFinish(program: Program): Promise<void> {
    for (const kind of ['plain', 'approval', 'plain', 'fan-out'] as const) await this.#traffic.request(kind);
    const succeeded = (): number => program.output().split('"state":"succeeded"').length - 1;
    for (let turns = 0; turns < MOST_TURNS && succeeded() < 3; turns++) {
      this.#traffic.approve();
      await sleep(STEP_MS);
    }
  }

  async #bustle(steps: number): Promise<void> {
    for (let step = 0; step < steps; step++) {
      await this.#traffic.step();
      if (this.#dice.oneIn(2)) this.#dice.pick(this.#weathers).strike();
      await sleep(this.#dice.below(2 * STEP_MS));
    }
  }

  /** By what the bot had logged and what it left on disk, whatever the aim was. A kill can be in several phases. */
  #classify(output: string, { inAdmission = false, hasOpened = false, tornBefore }: Moment): void {
    const count = (pattern: RegExp): number => output.match(pattern)?.length ?? 0;
    const isReady = READY.test(output);
    const running = count(/"task started"/g) > count(/"task settled"/g);
    const torn = isReady && this.#torn().some((effects) => !tornBefore?.includes(effects));
    const phases = {
      'during start-up': !isReady,
      'with the store open and work to recover': !isReady && hasOpened && this.#owesRecovery,
      'with a request sent and not acknowledged': inAdmission,
      'with a task running': running,
      'with the checkout half written': torn,
    };
    this.#owesRecovery ||= running || torn;
    this.endings.add('SIGKILL');
    for (const [phase, applies] of Object.entries(phases)) this.endings.add(`SIGKILL ${phase}`, Number(applies));
  }

  #torn(): Effect[][] {
    return this.#traffic.threads
      .flatMap(({ requests }) => requests.flatMap(({ effects }) => [...effects.values()]))
      .filter((effects) => standingOf(this.#bot.repo, effects) === 'torn');
  }

  #bury(program: Program): void {
    this.logs.push(program.output());
    // An end with no command before it in the same life is recovery's, so the kill before fell into that operation.
    const ends = program.output().matchAll(/"task":"(\w+)".*"msg":"(integrate|undo) /g);
    const recovered = [...ends].filter(
      ({ 1: id, 2: verb, index, input }) => !input.slice(0, index).includes(`"command":"${verb}","target":"${id}"`),
    );
    this.endings.add('Integrates and Undos cut short, and recovered', recovered.length);
    this.mishaps.push(...(program.output().match(/^.*"unexpected error".*$/gm) ?? []));
    // A probe for a version belongs to no task, and ends by itself.
    this.#orphans = processesNaming(this.#bot.control).filter((line) => !line.includes('--version'));
  }
}
