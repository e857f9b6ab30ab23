import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { commitOf } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { exists } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { restoreLfs } from '../lfs.ts';
import { removeFiles } from '../setup/copy.ts';
import { excludeOptions, untouchedSetupRepos } from '../setup/nested-repos.ts';
import { isSetupCurrent } from '../setup/provision.ts';
import { shareKeys } from './git-crypt.ts';
import { laneSettingsDigest } from './git-settings.ts';
import { markSaved, openLane } from './lane.ts';
import { type Inspection, inspect, type Rescue, rescue } from './rescue.ts';
import { dropSavedIndex, switchBySavedIndex } from './saved-index.ts';

export interface PreparedLane extends Rescue {
  top: string;
  /** The workspace's folder in the lane. */
  directory: string;
  /** The worktree is new, so it has no ignored files yet. */
  fresh: boolean;
}

/** A promise lets a lane be inspected while the checkpoint is still being taken. */
export type Revision = string | Promise<string>;

/** What a forced checkout leaves of an unfinished operation, and the command that ends it without moving a branch. */
const unfinishedOperations: [marker: string, command: string[]][] = [
  ['rebase-apply/applying', ['am', '--quit']],
  ['rebase-apply', ['rebase', '--quit']],
  ['rebase-merge', ['rebase', '--quit']],
  ['sequencer', ['cherry-pick', '--quit']],
  ['BISECT_LOG', ['bisect', 'reset', 'HEAD']],
];

/** The lane could not be saved or cleared. Whatever was unsaved is still in it, and another lane may do. */
export class UnusableLane extends Error {}

/** Puts the lane for `laneKey` at `commit`, keeping its ignored files. Nothing may be running in it. */
export async function prepare(context: Context, laneKey: string, commit: Revision): Promise<PreparedLane> {
  // `commit` is awaited once the lock is held. This catch only prevents an unhandled rejection until then.
  Promise.resolve(commit).catch(() => {});
  // A lane keeps its folder when its repository is moved.
  const pooled = context.records.poolEntries.find(({ key }) => key === laneKey);
  const top = pooled?.top ?? (await context.layout.lane(context.repo, laneKey));
  return context.locks.run(top, () => prepareFolder(context, top, commit));
}

async function prepareFolder(context: Context, top: string, wanted: Revision): Promise<PreparedLane> {
  const unusable = (cause: Error): never => {
    context.git.signal?.throwIfAborted();
    throw new UnusableLane(cause.message, { cause });
  };
  // The lane is inspected while the checkpoint is still being taken.
  const reads = [resolveCommit(context, wanted), inspect(context, top).catch(unusable)] as const;
  await Promise.allSettled(reads);
  const commit = await reads[0];
  const found = await reads[1];
  const kept = found && (await rescue(context, found).catch(unusable));

  await restoreLfs(context);
  const isReused = found !== undefined && (await reuse(context, found, commit));
  if (!isReused) {
    // A failure in a folder that no task has had is not the lane's fault, and would only repeat itself in another.
    const isUsed = await exists(top);
    await recreate(context, top, commit).catch((error) => (isUsed ? unusable(error) : Promise.reject(error)));
    await fill(context, top, commit);
  }

  // Git has no record of a workspace folder that is empty.
  const directory = join(top, context.repo.prefix);
  await mkdir(directory, { recursive: true });
  return { top, directory, fresh: !isReused, ...kept };
}

/** The commit is checked before the checkout, because a failed checkout makes `prepare` delete and rebuild the lane. */
async function resolveCommit({ git, repo }: Context, wanted: Revision): Promise<string> {
  const revision = await wanted;
  const commit = await commitOf(git, revision);
  if (!commit) throw new Error(`${revision} is not a commit in ${repo.top}`);
  return commit;
}

async function reuse(context: Context, found: Inspection, commit: string): Promise<boolean> {
  const { lane, files, inventory, savedIndex } = found;
  const { records } = context;
  try {
    const { setup } = await records.inventoryOf(lane.top);
    const setupRepos = await untouchedSetupRepos(lane.git, setup);
    const leftOut = inventory.leftOut?.owner === records.ownerOf(lane.top) ? inventory.leftOut : undefined;
    const ofEarlierOwner = (!leftOut && inventory.leftOut?.paths) || [];
    // Set-up must run again if the agent changed a manifest, and so probably installed something, or if a file that
    // set-up may have made is about to go.
    const isCurrent =
      setup &&
      ofEarlierOwner.length === 0 &&
      setupRepos.length === (setup.repositories?.length ?? 0) &&
      (await isSetupCurrent(context, setup, files.tree));
    await removeFiles(lane.top, [...inventory.copied, ...ofEarlierOwner]);
    // Settings such as a sparse checkout have shaped the files and the index, so a lane with new ones is rebuilt.
    if (!lane.gitDir || (await laneSettingsDigest(lane.gitDir)) !== inventory.gitSettings) return false;
    await resetTo(lane.git, lane.gitDir, found, commit);
    const isAsSaved = savedIndex?.commit === commit;
    await Promise.all([
      // Without -x, so that installed dependencies and build caches stay.
      isAsSaved || lane.git.run(['clean', '-ffdq', ...excludeOptions(isCurrent ? setupRepos : [])]),
      isAsSaved || markSaved(context, lane.top, commit),
      records.updateInventory(lane.top, {
        copied: [],
        copiedContent: undefined,
        leftOut,
        asideAs: undefined,
        setup: isCurrent ? setup : undefined,
      }),
    ]);
    return true;
  } catch {
    context.git.signal?.throwIfAborted();
    return false;
  }
}

async function resetTo(git: Git, gitDir: string, { files, savedIndex }: Inspection, commit: string): Promise<void> {
  // Nothing runs in the lane now, so its locks are stale. Files that its index hides would survive the checkout.
  const locks = (await readdir(gitDir, { recursive: true })).filter((file) => file.endsWith('.lock'));
  const stale = [...locks, ...(files.hadHiddenFiles ? ['index'] : [])];
  await Promise.all(stale.map((file) => rm(join(gitDir, file), { force: true })));
  const isSwitched = savedIndex && (await switchBySavedIndex(git, gitDir, savedIndex, commit));
  await dropSavedIndex(gitDir);
  if (!isSwitched) await checkOut(git, commit);
  for (const [marker, command] of unfinishedOperations) {
    if (await exists(join(gitDir, marker))) await git.run(command);
  }
}

/** Replaces whatever is at `top` with an empty worktree. */
async function recreate(context: Context, top: string, commit: string): Promise<void> {
  await context.records.updateInventory(top, {
    copied: [],
    copiedContent: undefined,
    leftOut: undefined,
    submodules: [],
    setup: undefined,
    building: true,
  });
  await rm(top, { recursive: true, force: true });
  // Git trips over a worktree that is half registered, so that part is serial. The slow part, the checkout, is not.
  await context.locks.run(context.repo.commonDir, () => register(context.git, top, commit));
}

async function fill(context: Context, top: string, commit: string): Promise<void> {
  const lane = await openLane(context, top);
  if (!lane.gitDir) throw new Error(`git did not make a worktree at ${top}`);
  await shareKeys(context.repo, lane.gitDir);
  await checkOut(lane.git, commit);
  await markSaved(context, top, commit);
  await context.records.updateInventory(top, {
    building: undefined,
    gitSettings: await laneSettingsDigest(lane.gitDir),
  });
}

/** Retries, since `worktree add` can fail while another program is adding a worktree. */
async function register(git: Git, top: string, commit: string): Promise<void> {
  // Forcing twice replaces this path's own stale entry. `worktree prune` would also take the user's.
  const options = ['--force', '--force', '--detach', '--no-checkout', '--lock', '--reason=Threadlane lane'];
  const add = () => git.run(['worktree', 'add', ...options, top, commit]);
  await pRetry(add, { retries: 2, minTimeout: 50, factor: 5, signal: git.signal });
}

/** Never `reset --hard`: that moves whichever branch the agent switched to, and it may be the user's. */
async function checkOut(git: Git, commit: string): Promise<void> {
  await git.run(['checkout', '--quiet', '--force', '--detach', commit]);
}
