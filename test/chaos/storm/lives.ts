import type { Program } from '../../support/program.ts';
import { processesNaming } from '../world/processes.ts';
import type { World } from '../world/world.ts';
import { Tally } from './tally.ts';

export const READY = /Threadlane is ready/;

/** Starts and ends the bot, and keeps what each life left behind. */
export class Lives {
  readonly endings = new Tally();
  /** Processes that outlasted a stop, or that a kill left and the next start did not end. */
  readonly survivors = new Set<string>();
  readonly mishaps: string[] = [];
  readonly logs: string[] = [];
  /** How long the last start took. */
  startMs = 1000;
  readonly #world: World;
  #orphans: string[] = [];
  #owesRecovery = false;

  constructor(world: World) {
    this.#world = world;
  }

  /** Rejects if the bot exits first, since all that follows would wait for it in vain. */
  async start(): Promise<Program> {
    const began = performance.now();
    const program = this.#world.bot.cli('start');
    await program.printed(READY);
    this.startMs = Math.min(performance.now() - began, 2000);
    this.#owesRecovery = false;
    for (const line of this.#processes()) if (this.#orphans.includes(line)) this.survivors.add(line);
    return program;
  }

  async stop(program: Program): Promise<void> {
    const { code } = await program.stop('SIGTERM');
    this.endings.add('SIGTERM');
    if (code !== 0) this.mishaps.push(`a stop ended with ${code}: ${program.output().slice(-600)}`);
    this.#bury(program);
    for (const orphan of this.#orphans) this.survivors.add(orphan);
  }

  /** Tallies the kill by what the bot had logged. `hasOpened` says that it had opened its store. */
  async kill(program: Program, hasOpened = true): Promise<void> {
    const { code } = await program.stop('SIGKILL');
    const output = program.output();
    this.#bury(program);
    if (code !== undefined) return void this.mishaps.push(`it exited by itself with ${code}: ${output.slice(-600)}`);
    const count = (pattern: RegExp): number => output.match(pattern)?.length ?? 0;
    const isReady = READY.test(output);
    const running = count(/"task started"/g) > count(/"task settled"/g);
    this.endings.add('SIGKILL');
    this.tally('during start-up', !isReady);
    this.tally('with the store open and work to recover', !isReady && hasOpened && this.#owesRecovery);
    this.tally('with a task running', running);
    this.tally('that left processes behind', this.#orphans.length > 0);
    this.#owesRecovery ||= running;
  }

  /** A kill can be in several phases. */
  tally(phase: string, applies: boolean): void {
    this.endings.add(`SIGKILL ${phase}`, Number(applies));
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
    this.#orphans = this.#processes();
  }

  /** Harnesses, set-ups and checks. A probe for a version belongs to no task, and ends by itself. */
  #processes(): string[] {
    return processesNaming(this.#world.stage.path).filter((line) => !line.includes('--version'));
  }
}
