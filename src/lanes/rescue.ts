import { randomBytes } from 'node:crypto';
import { mkdir, rename } from 'node:fs/promises';
import { basename } from 'node:path';
import { commitTree, setRef, treeOf } from './commits.ts';
import type { Context } from './context.ts';
import { headOf, type Lane, lastSaved } from './lane.ts';
import { filterAsync, onDisk, splitPath } from './paths.ts';
import type { Snapshot } from './snapshot.ts';
import type { Rescue } from './types.ts';
import { hasContent } from './warnings.ts';

/** Makes it safe to overwrite or remove a lane. Only ignored files are not kept. */
export async function rescue(context: Context, lane: Lane, taken: Snapshot): Promise<Rescue> {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const id = `${basename(lane.top)}-${time}-${randomBytes(3).toString('hex')}`;
  const rescued = await saveFiles(context, lane, taken, id);
  const setAside = await moveRepositories(context, lane, taken, id);
  return { ...(rescued && { rescued }), ...(setAside && { setAside }) };
}

async function saveFiles(context: Context, lane: Lane, { tree }: Snapshot, id: string): Promise<string | undefined> {
  const { git, layout } = context;
  const saved = await lastSaved(context, lane.top);
  if (saved && tree === (await treeOf(git, saved))) return undefined;
  const ref = layout.ref('rescued', id);
  // With HEAD as the parent, commits made in the lane are kept too.
  const parent = (await headOf(lane)) ?? saved;
  await setRef(git, ref, await commitTree(git, tree, parent, `Rescued from ${lane.top}`));
  return ref;
}

/** A commit cannot hold another repository's files or history, so these are moved out whole. */
async function moveRepositories(
  context: Context,
  lane: Lane,
  taken: Snapshot,
  id: string,
): Promise<string | undefined> {
  const paths = await filterAsync(['.git', ...taken.nested, ...taken.submodules], (path) => hasContent(lane.top, path));
  if (paths.length === 0) return undefined;
  const folder = await context.layout.folder('rescued', id);
  for (const path of paths) {
    await mkdir(onDisk(folder, splitPath(path)[0]), { recursive: true });
    await rename(onDisk(lane.top, path), onDisk(folder, path));
  }
  return folder;
}
