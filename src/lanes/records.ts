import { basename } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Collection, Collections } from '../ports/collections.ts';

/** A lane's place in the pool. */
export const PoolEntry = z.object({
  /** The folder is named after it. It is random, so a new lane never lands on a folder that the pool has forgotten. */
  key: z.string(),
  top: z.string(),
  workspace: z.string(),
  repo: z.object({ top: z.string(), gitDir: z.string(), commonDir: z.string(), prefix: z.string() }),
  /** The `lane` of the task that last had it, and that task's id. A spare has neither. */
  owner: z.string().optional(),
  task: z.string().optional(),
  since: z.number(),
  /** When `where` last showed the lane to a person, who may be working in it. */
  heldAt: z.number().optional(),
  /** The most tasks that one request has had, of the requests that have used the lane. */
  fanOut: z.number().optional(),
  /** The lane could not be saved or reset, so no task gets it again. */
  stuck: z.boolean().optional(),
});
export type PoolEntry = z.infer<typeof PoolEntry>;

const TreeEntry = z.object({ mode: z.string(), oid: z.string() });

/** A run of the set-up command that passed. */
const Setup = z.object({
  command: z.string(),
  /** Commits of the lane's files before the command ran, and after. */
  start: z.string(),
  commit: z.string(),
  /** What the command wrote, other than ignored files. */
  changes: z.array(z.object({ path: z.string(), from: TreeEntry.optional(), to: TreeEntry.optional() })),
  /** The repositories that the command created, each with a digest of its refs. */
  repositories: z.array(z.object({ path: z.string(), state: z.string() })).optional(),
});
export type Setup = z.infer<typeof Setup>;

/** What Threadlane itself has put in a lane, and must keep out of artifacts. */
const Inventory = z.object({
  /** The lane's first checkout, or a spare's set-up, has not finished. No task has had it, so it holds nobody's work. */
  building: z.boolean().optional(),
  /** A digest of the git settings that the lane was made with, if it had any of its own. */
  gitSettings: z.string().optional(),
  copied: z.array(z.string()).default([]),
  /** The blob ids of copied files, which identify them under any name, and the commit they were copied on top of. */
  copiedContent: z.object({ start: z.string(), blobs: z.array(z.string()) }).optional(),
  /** The ignored files that the tasks of one owner wrote. They have been copied out, and go when the lane changes hands. */
  leftOut: z.object({ owner: z.string().optional(), paths: z.array(z.string()) }).optional(),
  /** The commit that each submodule was filled from. */
  submodules: z.array(z.object({ path: z.string(), commit: z.string() })).default([]),
  /** The last set-up, for as long as it need not run again. */
  setup: Setup.optional(),
  /** The owner for whom the lane lost its ignored files, in order to hold a stranger's. */
  clearedFor: z.string().optional(),
  /** The folder under `rescued/` where, as a board has said, the lane's nested repositories will be moved. */
  asideAs: z.string().optional(),
});
export type Inventory = z.infer<typeof Inventory>;

/** The inventory is checked only when it is read, so that the pool still knows a lane whose inventory is damaged. */
const LaneRecord = z.object({ entry: PoolEntry.optional(), inventory: z.unknown().optional() });
type LaneRecord = z.infer<typeof LaneRecord>;

/** One record for each lane, stored under the name of its folder. */
export class LaneRecords {
  readonly #stored: Collection<LaneRecord>;
  readonly #poolEntries = new Map<string, PoolEntry>();
  /** The pool and the work in a lane change different parts of the same record. */
  readonly #oneAtATime = pLimit(1);

  constructor(collections: Collections) {
    this.#stored = collections('lanes', LaneRecord);
  }

  async load(): Promise<void> {
    for await (const [name, { entry }] of this.#stored.entries()) if (entry) this.#poolEntries.set(name, entry);
  }

  get poolEntries(): PoolEntry[] {
    return [...this.#poolEntries.values()];
  }

  ownerOf(top: string): string | undefined {
    return this.#poolEntries.get(basename(top))?.owner;
  }

  async setPoolEntry(entry: PoolEntry): Promise<void> {
    await this.#update(entry.top, (record) => ({ ...record, entry }));
    this.#poolEntries.set(basename(entry.top), entry);
  }

  /** Empty for a folder that is no lane. A damaged record rejects, since a guess could commit a copied secret. */
  async inventoryOf(top: string): Promise<Inventory> {
    return checked(top, await this.#stored.get(basename(top)));
  }

  updateInventory(top: string, change: Partial<Inventory>): Promise<void> {
    return this.#update(top, (record) => ({
      ...record,
      inventory: { ...checked(top, record), ...change },
    }));
  }

  async delete(top: string): Promise<void> {
    await this.#oneAtATime(() => this.#stored.delete(basename(top)));
    this.#poolEntries.delete(basename(top));
  }

  #update(top: string, change: (record: LaneRecord) => LaneRecord): Promise<void> {
    return this.#oneAtATime(async () => {
      const before = (await this.#stored.get(basename(top))) ?? {};
      const after = change(before);
      if (JSON.stringify(after) !== JSON.stringify(before)) await this.#stored.set(basename(top), after);
    });
  }
}

function checked(top: string, { inventory = {} }: LaneRecord = {}): Inventory {
  const { data } = Inventory.safeParse(inventory);
  if (!data) throw new Error(`the record of the lane ${top} is damaged`);
  return data;
}
