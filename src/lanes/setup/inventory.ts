import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { z } from 'zod';
import { ifPresent } from '../../git/paths.ts';
import { writeWhole } from '../integrate/files.ts';
import type { Layout } from '../layout.ts';

const TreeEntry = z.object({ mode: z.string(), oid: z.string() });

const Setup = z.object({
  command: z.string(),
  /** The lane's files before it ran, and after. */
  start: z.string(),
  commit: z.string(),
  /** What it wrote that is not ignored. */
  changes: z.array(z.object({ path: z.string(), from: TreeEntry.optional(), to: TreeEntry.optional() })),
  /** The repositories that it made, each with a digest of its refs. */
  repositories: z.array(z.object({ path: z.string(), state: z.string() })).optional(),
});
export type Setup = z.infer<typeof Setup>;

/** The blob ids of copied files, by which they are known under any name, and the commit they were copied on top of. */
const CopiedContent = z.object({ start: z.string(), blobs: z.array(z.string()) });
export type CopiedContent = z.infer<typeof CopiedContent>;

/** What Threadlane itself has put in a lane. It is kept outside the lane, where an agent's clean-up cannot reach it. */
const Inventory = z.object({
  /** Its first checkout has not finished, so nobody has been given it and it holds nobody's work. */
  building: z.boolean().optional(),
  copied: z.array(z.string()).default([]),
  copiedContent: CopiedContent.optional(),
  /** The commit that each submodule was filled from. */
  submodules: z.array(z.object({ path: z.string(), commit: z.string() })).default([]),
  /** The last set-up, if it passed and still holds. */
  setup: Setup.optional(),
  /** The folder name that a row has promised for what no ref can hold. */
  asideAs: z.string().optional(),
});
export type Inventory = z.infer<typeof Inventory>;

export const emptyInventory: Inventory = { copied: [], copiedContent: undefined, submodules: [] };

export function inventoryFile(layout: Layout, top: string): Promise<string> {
  return layout.folder('inventories', basename(top) || 'root');
}

/** Empty for a working tree that is no lane. */
export async function inventoryOf(layout: Layout, top: string): Promise<Inventory> {
  const file = await inventoryFile(layout, top);
  const text = await ifPresent(readFile(file, 'utf8'));
  try {
    return text === undefined ? emptyInventory : Inventory.parse(JSON.parse(text));
  } catch (cause) {
    // Guessing could let a copied secret into a commit.
    throw new Error(`${file} is damaged`, { cause });
  }
}

export async function amendInventory(layout: Layout, top: string, change: Partial<Inventory>): Promise<void> {
  const before = await inventoryOf(layout, top);
  const after = JSON.stringify({ ...before, ...change });
  if (after !== JSON.stringify(before)) await writeWhole(await inventoryFile(layout, top), after);
}
