import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { ifPresent } from '../../git/paths.ts';
import type { Log } from '../../ports/log.ts';
import { messageOf } from '../../util/strings.ts';
import { writeWhole } from '../integrate/files.ts';

const Slot = z.object({
  /** What `Lanes` knows it by. It is random, so a new lane never lands on a folder that the table has forgotten. */
  key: z.string(),
  top: z.string(),
  workspace: z.string(),
  repo: z.object({ top: z.string(), gitDir: z.string(), commonDir: z.string(), prefix: z.string() }),
  /** The `lane` of the task that last had it, and that task. A spare has neither. */
  owner: z.string().optional(),
  task: z.string().optional(),
  since: z.number(),
  /** An attempt to save its files failed. */
  stuck: z.boolean().optional(),
});
export type Slot = z.infer<typeof Slot>;

/** Who has which lane. Losing it costs warm lanes and no work: a lane is saved whenever it is reused or removed. */
export class Table {
  readonly #file: string;
  #slots: readonly Slot[] = [];

  private constructor(file: string) {
    this.#file = file;
  }

  static async open(file: string, log: Log): Promise<Table> {
    const table = new Table(file);
    try {
      table.#slots = Slot.array().parse(JSON.parse((await ifPresent(readFile(file, 'utf8'))) ?? '[]'));
    } catch (error) {
      log.warn({ file, error: messageOf(error) }, 'could not read the table of lanes, so new lanes will be made');
    }
    return table;
  }

  get slots(): readonly Slot[] {
    return this.#slots;
  }

  put(slot: Slot): Promise<void> {
    return this.#write([...this.#slots.filter(({ key }) => key !== slot.key), slot]);
  }

  drop(slot: Slot): Promise<void> {
    return this.#write(this.#slots.filter(({ key }) => key !== slot.key));
  }

  async #write(slots: readonly Slot[]): Promise<void> {
    await mkdir(dirname(this.#file), { recursive: true, mode: 0o700 });
    await writeWhole(this.#file, JSON.stringify(slots));
    this.#slots = slots;
  }
}
