import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitOf } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { exists } from '../../git/paths.ts';
import type { Context } from '../context.ts';
import { restoreLfs } from '../lfs.ts';
import { removeFiles } from '../setup/copy.ts';
import { amendInventory, emptyInventory, inventoryOf } from '../setup/inventory.ts';
import { sparing, stillAsMade } from '../setup/nested-repos.ts';
import { stillHolds } from '../setup/provision.ts';
import type { PreparedLane, Revision } from '../types.ts';
import { type Lane, markSaved, openLane } from './lane.ts';
import { type Found, inspect, rescue } from './rescue.ts';
import type { Snapshot } from './snapshot.ts';

/** What a forced checkout leaves of an unfinished operation, and the command that ends it without moving a branch. */
const leftovers: [marker: string, command: string[]][] = [
  ['rebase-apply/applying', ['am', '--quit']],
  ['rebase-apply', ['rebase', '--quit']],
  ['rebase-merge', ['rebase', '--quit']],
  ['sequencer', ['cherry-pick', '--quit']],
  ['BISECT_LOG', ['bisect', 'reset', 'HEAD']],
];

const registerRetryDelaysMs = [50, 250];

/** The lane's files could not be saved, so it was left as it is. */
export class UnsavedLane extends Error {}

export async function prepare(context: Context, top: string, wanted: Revision): Promise<PreparedLane> {
  const unsaved = (cause: Error): never => {
    context.git.throwIfAborted();
    throw new UnsavedLane(cause.message, { cause });
  };
  // The lane is looked over while the checkpoint is still being taken.
  const looking = [resolve(context, wanted), inspect(context, top).catch(unsaved)] as const;
  await Promise.allSettled(looking);
  const commit = await looking[0];
  const found = await looking[1];
  const kept = found && (await rescue(context, found).catch(unsaved));

  await restoreLfs(context);
  const recycled = found !== undefined && (await reuse(context, found, commit));
  if (!recycled) await rebuild(context, top, commit);

  // Git has no record of a workspace folder that is empty.
  const directory = join(top, context.repo.prefix);
  await mkdir(directory, { recursive: true });
  return { top, directory, fresh: !recycled, ...kept };
}

/**
 * Git reads again every file that is as new as the index, which in a new lane may be all of them. An index that is
 * written a second later spares the first task that.
 */
export async function refresh(context: Context, top: string): Promise<void> {
  const { git, gitDir } = await openLane(context, top);
  if (gitDir) await git.attempt(['update-index', '-q', '--refresh']);
}

/** Checked first, because a failed checkout is taken to mean that the lane is beyond repair. */
async function resolve({ git, repo }: Context, wanted: Revision): Promise<string> {
  const revision = await wanted;
  const commit = await commitOf(git, revision);
  if (!commit) throw new Error(`${revision} is not a commit in ${repo.top}`);
  return commit;
}

async function reuse(context: Context, { lane, taken, inventory }: Found, commit: string): Promise<boolean> {
  const { layout } = context;
  try {
    // An agent that changed a manifest has probably installed something too.
    const { setup } = await inventoryOf(layout, lane.top);
    const made = await stillAsMade(lane.git, setup);
    const holds =
      setup && made.length === (setup.repositories?.length ?? 0) && (await stillHolds(context, setup, taken.tree));
    await removeFiles(lane.top, inventory.copied);
    if (!(await recycle(lane, taken, commit))) return false;
    await Promise.all([
      // Without -x, so that installed dependencies and build caches stay.
      lane.git.run(['clean', '-ffdq', ...sparing(holds ? made : [])]),
      markSaved(context, lane.top, commit),
      amendInventory(layout, lane.top, {
        copied: [],
        copiedContent: undefined,
        asideAs: undefined,
        setup: holds ? setup : undefined,
      }),
    ]);
    return true;
  } catch {
    context.git.throwIfAborted();
    return false;
  }
}

async function recycle({ git, gitDir }: Lane, taken: Snapshot, commit: string): Promise<boolean> {
  if (!gitDir) return false;
  // Nothing runs in the lane now, so its locks are stale. Files that its index overlooks would survive the checkout.
  const stale = ['index.lock', 'HEAD.lock', ...(taken.unmasked ? ['index'] : [])];
  await Promise.all(stale.map((file) => rm(join(gitDir, file), { force: true })));
  await checkOut(git, commit);
  for (const [marker, command] of leftovers) {
    if (await exists(join(gitDir, marker))) await git.run(command);
  }
  return true;
}

async function rebuild(context: Context, top: string, commit: string): Promise<void> {
  await amendInventory(context.layout, top, { ...emptyInventory, setup: undefined, building: true });
  await rm(top, { recursive: true, force: true });
  // Git trips over a worktree that is half registered, so that part is serial. The slow part, the checkout, is not.
  await context.locks.run(context.repo.commonDir, () => register(context.git, top, commit));
  const lane = await openLane(context, top);
  if (!lane.gitDir) throw new Error(`git did not make a worktree at ${top}`);
  await checkOut(lane.git, commit);
  await markSaved(context, top, commit);
  await amendInventory(context.layout, top, { building: undefined });
}

/** Retries, since other programs add worktrees too. */
async function register(git: Git, top: string, commit: string): Promise<void> {
  // Forcing twice replaces this path's own stale entry. `worktree prune` would also take the user's.
  const options = ['--force', '--force', '--detach', '--no-checkout', '--lock', '--reason=Threadlane lane'];
  const command = ['worktree', 'add', ...options, top, commit];
  for (const delayMs of registerRetryDelaysMs) {
    if ((await git.attempt(command)).code === 0) return;
    await sleep(delayMs);
  }
  await git.run(command);
}

/** Never `reset --hard`: that moves whichever branch the agent switched to, and it may be the user's. */
async function checkOut(git: Git, commit: string): Promise<void> {
  await git.run(['checkout', '--quiet', '--force', '--detach', commit]);
}
