import { lstat, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitOf } from './commits.ts';
import type { Context } from './context.ts';
import type { Git } from './git.ts';
import { type Lane, lastSaved, markSaved, openLane, snapshotLane } from './lane.ts';
import { exists, ifPresent } from './paths.ts';
import { rescue } from './rescue.ts';
import type { Snapshot } from './snapshot.ts';
import type { PreparedLane, Rescue } from './types.ts';

/** What a forced checkout leaves of an unfinished operation, and the command that ends it without moving a branch. */
const leftovers: [marker: string, command: string[]][] = [
  ['rebase-apply/applying', ['am', '--quit']],
  ['rebase-apply', ['rebase', '--quit']],
  ['rebase-merge', ['rebase', '--quit']],
  ['sequencer', ['cherry-pick', '--quit']],
  ['BISECT_LOG', ['bisect', 'reset', 'HEAD']],
];

const registerRetryDelaysMs = [50, 250];

export async function prepare(context: Context, top: string, revision: string): Promise<PreparedLane> {
  // Checked first, because a failed checkout is taken to mean that the lane is beyond repair.
  const commit = await commitOf(context.git, revision);
  if (!commit) throw new Error(`${revision} is not a commit in ${context.repo.top}`);

  const isFolder = (await ifPresent(lstat(top)))?.isDirectory();
  const { recycled, ...kept } = isFolder ? await reuse(context, top, commit) : { recycled: false };
  if (!recycled) await rebuild(context, top, commit);
  await markSaved(context, top, commit);

  // Git has no record of a workspace folder that is empty.
  const directory = join(top, context.repo.prefix);
  await mkdir(directory, { recursive: true });
  return { top, directory, fresh: !recycled, ...kept };
}

/** If the rescue fails, so does this, and the lane's files stay as they are. */
async function reuse(context: Context, top: string, commit: string): Promise<Rescue & { recycled: boolean }> {
  const lane = await openLane(context, top);
  const taken = await snapshotLane(context, lane, await lastSaved(context, top));
  const kept = await rescue(context, lane, taken);
  try {
    return { ...kept, recycled: await recycle(lane, taken, commit) };
  } catch {
    context.git.throwIfAborted();
    return { ...kept, recycled: false };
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
  // Without -x, so that installed dependencies and build caches stay.
  await git.run(['clean', '-ffdq']);
  return true;
}

async function rebuild(context: Context, top: string, commit: string): Promise<void> {
  await rm(top, { recursive: true, force: true });
  // Git trips over a worktree that is half registered, so that part is serial. The slow part, the checkout, is not.
  await context.locks.hold(context.repo.commonDir, () => register(context.git, top, commit));
  const lane = await openLane(context, top);
  if (!lane.gitDir) throw new Error(`git did not make a worktree at ${top}`);
  await checkOut(lane.git, commit);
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
