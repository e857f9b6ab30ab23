// A lane that is at rest gets an index of its saved commit. With it, the next task can tell in one pass that nobody has
// touched the lane, and write only the files that differ. The lane's own index stays as the agent left it.

import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../../git/git.ts';
import { exists, filterAsync } from '../../git/paths.ts';
import { isMidOperation } from '../../git/repository.ts';
import type { Context } from '../lanes.ts';
import { entriesIn } from '../layout.ts';
import { type Lane, lastSaved, openLane } from './lane.ts';
import { restorePermissions } from './permissions.ts';
import { copyIndex, readIndex } from './snapshot.ts';

/** In the lane's own git directory. The index in it is named after its commit. */
const FOLDER = 'threadlane-index';
const DRAFT = 'draft';
/** Only a checkout ends the operations that these stand for. */
const OPERATION_HEADS = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'];

export interface SavedIndex {
  file: string;
  commit: string;
}

/** Saves no index for a lane with submodules, or with files that an index hides. Nothing may be running in it. */
export function saveIndex(context: Context, top: string): Promise<void> {
  return context.locks.run(top, async () => {
    const [{ gitDir, ...lane }, saved] = await Promise.all([openLane(context, top), lastSaved(context, top)]);
    if (!gitDir || !saved || (await isMidOperation(lane.git, gitDir))) return;
    await dropSavedIndex(gitDir);
    await mkdir(join(gitDir, FOLDER));
    const draft = join(gitDir, FOLDER, DRAFT);
    const git = lane.git.withIndex(draft);
    // The copy's file times save reading the files that the task left alone.
    await copyIndex(join(gitDir, 'index'), draft);
    if ((await git.attempt(['read-tree', '-m', '-i', saved.commit])).code !== 0) return;
    if (Object.values(await readIndex(git)).some((paths) => paths.length > 0)) return;
    await restorePermissions(top, git.signal);
    if ((await git.attempt(['update-index', '--refresh'])).code !== 0) return;
    await rename(draft, join(gitDir, FOLDER, saved.commit));
  });
}

/** The lane's saved index, if it has one and holds nothing but that commit's files and ignored ones. */
export async function savedIndexOf({ git, gitDir }: Lane): Promise<SavedIndex | undefined> {
  const [saved] = gitDir ? await entriesIn(join(gitDir, FOLDER)) : [];
  if (!gitDir || !saved || saved.id.startsWith(DRAFT)) return undefined;
  const { id: commit, path: file } = saved;
  const [operations, ...exits] = await Promise.all([
    filterAsync(OPERATION_HEADS, (name) => exists(join(gitDir, name))),
    git.withIndex(file).attempt(['diff-files', '--quiet']),
    git.withIndex(file).attempt(['clean', '-ffd', '--dry-run']),
  ]);
  // Of a folder that it cannot open, git only warns.
  const isSilent = exits.every(({ code, stdout, stderr }) => code === 0 && stdout + stderr === '');
  return isSilent && operations.length === 0 ? { file, commit } : undefined;
}

/** Takes a lane from the commit of its saved index to another. Resolves with `false` if it takes a checkout after all. */
export async function switchBySavedIndex(
  git: Git,
  gitDir: string,
  { file, commit: from }: SavedIndex,
  to: string,
): Promise<boolean> {
  await rename(file, join(gitDir, 'index'));
  if (from !== to && (await git.attempt(['read-tree', '-m', '-u', from, to])).code !== 0) return false;
  return (await git.attempt(['update-ref', '--no-deref', '-m', `checkout: moving to ${to}`, 'HEAD', to])).code === 0;
}

/** An index must not outlast the start of a task, since it also stands for the lane's permissions being in order. */
export function dropSavedIndex(gitDir: string): Promise<void> {
  return rm(join(gitDir, FOLDER), { recursive: true, force: true });
}
