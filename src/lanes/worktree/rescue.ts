import { randomBytes } from 'node:crypto';
import { lstat, mkdir, rename } from 'node:fs/promises';
import { basename } from 'node:path';
import { commitTree, setRefs } from '../../git/commits.ts';
import { exists, filterAsync, ifPresent, onDisk, splitPath } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import type { Inventory } from '../records.ts';
import { untouchedSetupRepos } from '../setup/nested-repos.ts';
import { hasContent, isUnchangedSubmodule } from '../setup/submodules.ts';
import { shareKeys } from './git-crypt.ts';
import { headOf, type Lane, lastSaved, openLane, type SavedCommit, snapshotLane } from './lane.ts';
import { restorePermissions } from './permissions.ts';
import { type SavedIndex, savedIndexOf } from './saved-index.ts';
import { plainSnapshot, type Snapshot } from './snapshot.ts';

/** Where to find what was unsaved in a lane before it was reused. */
export interface Rescue {
  /** The ref that holds its files. */
  rescued?: string;
  /** The folder that its nested repositories and submodule contents were moved to, since no ref can hold those. */
  setAside?: string;
}

/** A lane's state before it is reused or removed. */
export interface Inspection {
  lane: Lane;
  inventory: Inventory;
  saved: SavedCommit | undefined;
  files: Snapshot;
  /** Present if nobody has touched the lane since it came to rest. */
  savedIndex?: SavedIndex;
}

/** The lane's repository has been replaced, as by a new clone. Its files may be all that is left of some artifact. */
export class OrphanedLane extends Error {}

/** Makes a lane readable and writable, and reads it. Resolves with `undefined` if it is missing or was never finished. */
export async function inspect(context: Context, top: string): Promise<Inspection | undefined> {
  if (!(await ifPresent(lstat(top)))?.isDirectory()) return undefined;
  const inventory = await context.records.inventoryOf(top);
  const untouched = inventory.building ? undefined : await inspectUntouched(context, top, inventory);
  if (untouched) return untouched;
  await restorePermissions(top, context.git.signal);
  if (inventory.building) return undefined;
  const [lane, saved] = await Promise.all([openLane(context, top), lastSaved(context, top)]);
  if (!lane.gitDir && !saved) throw new OrphanedLane(`${top} is not a lane of the repository at ${context.repo.top}`);
  // The checkout may have been locked or unlocked since. The lane's settings then differ, and it is rebuilt.
  if (lane.gitDir) await shareKeys(context.repo, lane.gitDir);
  return { lane, inventory, saved, files: await snapshotLane(context, lane, saved?.commit) };
}

async function inspectUntouched(context: Context, top: string, inventory: Inventory): Promise<Inspection | undefined> {
  // A lane that may not be read fails to open until its permissions are restored.
  const lane = await openLane(context, top).catch(() => undefined);
  if (!lane?.gitDir) return undefined;
  const [found, saved] = await Promise.all([savedIndexOf(lane), lastSaved(context, top)]);
  if (!saved || found?.commit !== saved.commit) return undefined;
  await shareKeys(context.repo, lane.gitDir);
  return { lane, inventory, saved, files: plainSnapshot(saved.tree), savedIndex: found };
}

/** Makes it safe to overwrite or remove a lane. Only ignored files are not kept. */
export async function rescue(context: Context, found: Inspection): Promise<Rescue> {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const id = `${basename(found.lane.top)}-${time}-${randomBytes(3).toString('hex')}`;
  const rescued = await saveFiles(context, found, id);
  const setAside = await moveRepositories(context, found, id);
  return { ...(rescued && { rescued }), ...(setAside && { setAside }) };
}

async function saveFiles(
  context: Context,
  { lane, saved, files }: Inspection,
  id: string,
): Promise<string | undefined> {
  const { git, layout } = context;
  if (files.tree === saved?.tree) return undefined;
  const ref = layout.ref('rescued', id);
  // With HEAD as the parent, commits made in the lane are kept too.
  const parent = (await headOf(lane)) ?? saved?.commit;
  const commit = await commitTree(git, files.tree, parent, `Rescued from ${lane.top}`);
  await setRefs(git, [ref], commit);
  await keepLfs(context, id, saved?.commit, commit);
  return ref;
}

/** A commit cannot hold another repository's files or history, so these are moved out whole. */
async function moveRepositories(
  { layout, records }: Context,
  found: Inspection,
  id: string,
): Promise<string | undefined> {
  const { lane, files, inventory } = found;
  const populated = await filterAsync(new Set(['.git', ...files.nested, ...files.submodules]), (path) =>
    hasContent(lane.top, path),
  );
  const setupRepos = await untouchedSetupRepos(lane.git, inventory.setup);
  const paths = await filterAsync(
    populated,
    async (path) => !setupRepos.includes(path) && !(await isUnchangedSubmodule(lane.git, path, inventory.submodules)),
  );
  if (paths.length === 0) return undefined;
  const announced = await layout.folder('rescued', inventory.asideAs ?? id);
  const isTaken = (await filterAsync(paths, (path) => exists(onDisk(announced, path)))).length > 0;
  const folder = isTaken ? await layout.folder('rescued', id) : announced;
  // Set-up must run again, since it may have created some of these repositories.
  await records.updateInventory(lane.top, { setup: undefined });
  for (const path of paths) {
    await mkdir(onDisk(folder, splitPath(path)[0]), { recursive: true });
    await rename(onDisk(lane.top, path), onDisk(folder, path));
  }
  return folder;
}
