import { randomBytes } from 'node:crypto';
import { lstat, mkdir, rename } from 'node:fs/promises';
import { basename } from 'node:path';
import { commitTree, setRef } from '../../git/commits.ts';
import { exists, filterAsync, ifPresent, onDisk, splitPath } from '../../git/paths.ts';
import type { Context } from '../context.ts';
import { keepLfs } from '../lfs.ts';
import { amendInventory, type Inventory, inventoryOf } from '../setup/inventory.ts';
import { stillAsMade } from '../setup/nested-repos.ts';
import { hasContent, isAsFilled } from '../setup/submodules.ts';
import type { Rescue } from '../types.ts';
import { headOf, type Lane, lastSaved, openLane, type Saved, snapshotLane } from './lane.ts';
import type { Snapshot } from './snapshot.ts';

/** A lane as it was found. */
export interface Found {
  lane: Lane;
  inventory: Inventory;
  saved: Saved | undefined;
  taken: Snapshot;
}

/** `undefined` if there is no lane there that anyone can have worked in. It changes nothing. */
export async function inspect(context: Context, top: string): Promise<Found | undefined> {
  if (!(await ifPresent(lstat(top)))?.isDirectory()) return undefined;
  const inventory = await inventoryOf(context.layout, top);
  if (inventory.building) return undefined;
  const [lane, saved] = await Promise.all([openLane(context, top), lastSaved(context, top)]);
  return { lane, inventory, saved, taken: await snapshotLane(context, lane, saved?.commit) };
}

/** Makes it safe to overwrite or remove a lane. Only ignored files are not kept. */
export async function rescue(context: Context, found: Found): Promise<Rescue> {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const id = `${basename(found.lane.top)}-${time}-${randomBytes(3).toString('hex')}`;
  const rescued = await saveFiles(context, found, id);
  const setAside = await moveRepositories(context, found, id);
  return { ...(rescued && { rescued }), ...(setAside && { setAside }) };
}

async function saveFiles(context: Context, { lane, saved, taken }: Found, id: string): Promise<string | undefined> {
  const { git, layout } = context;
  if (taken.tree === saved?.tree) return undefined;
  const ref = layout.ref('rescued', id);
  // With HEAD as the parent, commits made in the lane are kept too.
  const parent = (await headOf(lane)) ?? saved?.commit;
  const commit = await commitTree(git, taken.tree, parent, `Rescued from ${lane.top}`);
  await setRef(git, ref, commit);
  await keepLfs(context, id, saved?.commit, commit);
  return ref;
}

/** A commit cannot hold another repository's files or history, so these are moved out whole. */
async function moveRepositories({ layout }: Context, found: Found, id: string): Promise<string | undefined> {
  const { lane, taken, inventory } = found;
  const populated = await filterAsync(new Set(['.git', ...taken.nested, ...taken.submodules]), (path) =>
    hasContent(lane.top, path),
  );
  const made = await stillAsMade(lane.git, inventory.setup);
  const paths = await filterAsync(
    populated,
    async (path) => !made.includes(path) && !(await isAsFilled(lane.git, path, inventory.submodules)),
  );
  if (paths.length === 0) return undefined;
  const promised = await layout.folder('rescued', inventory.asideAs ?? id);
  const isTaken = (await filterAsync(paths, (path) => exists(onDisk(promised, path)))).length > 0;
  const folder = isTaken ? await layout.folder('rescued', id) : promised;
  // Set-up may have made some of them.
  await amendInventory(layout, lane.top, { setup: undefined });
  for (const path of paths) {
    await mkdir(onDisk(folder, splitPath(path)[0]), { recursive: true });
    await rename(onDisk(lane.top, path), onDisk(folder, path));
  }
  return folder;
}
