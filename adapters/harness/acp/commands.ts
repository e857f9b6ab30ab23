import { TaskAbort } from '../../../src/model/failure.ts';
import type { Job } from '../../../src/ports/harness.ts';
import { pause } from '../../../src/util/timers.ts';
import { refusalOf, slashCommandOf } from '../shared/slash.ts';
import type { Quirks } from './quirks.ts';

/** An agent lists its commands soon after it has opened a session, or never. */
const LISTING_MS = 10_000;

/** The slash commands that an agent has advertised. */
export class Commands {
  readonly #listed = new AbortController();
  #names: readonly string[] = [];

  onListed(commands: readonly { name: string }[]): void {
    this.#names = commands.map(({ name }) => name);
    this.#listed.abort();
  }

  /** The job's slash command, if the agent knows it. It throws if the job's permission does not cover that one. */
  async textFor(job: Job, quirks: Quirks): Promise<string | undefined> {
    const command = slashCommandOf(job);
    if (!command) return undefined;
    await pause(LISTING_MS, AbortSignal.any([this.#listed.signal, job.signal]));
    if (![...this.#names, ...(quirks.hiddenCommands ?? [])].includes(command.name)) return undefined;
    const refusal = refusalOf(command.name, job, await quirks.isUnchecked?.(command));
    if (refusal) throw new TaskAbort(refusal.code, refusal.detail);
    return command.text;
  }
}
