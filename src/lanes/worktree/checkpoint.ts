import { join } from 'node:path';
import { commitOf, commitTree, setRefs, treeOf } from '../../git/commits.ts';
import { compareTrees } from '../../git/diff.ts';
import { type GitPath, readable } from '../../git/paths.ts';
import { fetchBranch, trackedBy } from '../../git/remotes.ts';
import { Walk } from '../../git/walk.ts';
import type { Checkpoint } from '../../model/origin.ts';
import type { Context } from '../lanes.ts';
import { keepLfs } from '../lfs.ts';
import { pin, retryIfPruned } from './pin.ts';
import { type Snapshot, snapshot } from './snapshot.ts';
import { type LaneWarning, warningsFor } from './warnings.ts';

const LARGE_BYTES = 5_000_000;

/** A private commit for a task to start from. `head` is absent in a repository with no commits. */
type Taken = Checkpoint & { warnings: LaneWarning[] };

/** Commits the checkout as it is, without touching its files, index, HEAD or stash. */
export function checkpoint(context: Context, id: string): Promise<Taken> {
  const commit = () => retryIfPruned(context, () => commitCheckout(context, id));
  return context.locks.run(context.repo.top, commit, context.ticket);
}

async function commitCheckout(context: Context, id: string): Promise<Taken> {
  const { repo, git, layout, records } = context;
  // The checkout may itself be a lane.
  const inventory = await records.inventoryOf(repo.top);
  const [files, head] = await Promise.all([
    snapshot(git, layout, { index: join(repo.gitDir, 'index'), ...inventory }),
    commitOf(git, 'HEAD'),
  ]);
  const [commit, bloating] = await Promise.all([
    commitTree(git, files.tree, head, `Checkpoint ${id}`),
    largeChangedFiles(context, files),
  ]);
  const [warnings] = await Promise.all([
    warningsFor(git, repo.gitDir, files, inventory),
    pin(context, layout.ref('checkpoint', id), commit, head),
    keepLfs(context, id, head, commit),
  ]);
  if (files.unread.length > 0) warnings.push({ code: 'unread_in_checkout', paths: files.unread.map(readable) });
  if (bloating.length > 0) warnings.push({ code: 'large_untracked', paths: bloating.map(readable) });
  return { commit, head, warnings };
}

/** The large untracked files that have changed since the last checkpoint, so that git stores each of them once more. */
async function largeChangedFiles({ git, layout }: Context, { tree, untracked }: Snapshot): Promise<GitPath[]> {
  const walk = new Walk(git.top);
  const large = await walk.filter(untracked, (path) => (walk.entryAt(path)?.size ?? 0) >= LARGE_BYTES);
  if (large.length === 0) return [];
  const newest = ['--sort=-committerdate', '--count=1', '--format=%(objectname)'];
  const last = await git.line(['for-each-ref', ...newest, `${layout.refPrefix}checkpoint/`]);
  const differences = last ? await compareTrees(git, last, tree) : [];
  return differences.filter(({ path, from }) => from && large.includes(path)).map(({ path }) => path);
}

/** A checkpoint from a named ref. A remote-tracking ref is fetched first. */
export async function checkpointRef({ repo, git, layout, locks }: Context, id: string, ref: string): Promise<Taken> {
  const upstream = await trackedBy(git, ref);
  // A fetch fails while the same ref is being fetched, and while a worktree is half registered.
  if (upstream) await locks.run(repo.commonDir, () => fetchBranch(git, upstream));
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`${ref} is not a branch, tag or commit in ${repo.top}`);
  await setRefs(git, [layout.ref('checkpoint', id)], commit);
  return { commit, head: commit, warnings: [] };
}

/** Whether the checkout's files differ from those of every one of these commits. */
export async function differsFrom({ repo, git, layout }: Context, commits: readonly string[]): Promise<boolean> {
  const { tree } = await snapshot(git, layout, { index: join(repo.gitDir, 'index') });
  return !(await Promise.all(commits.map((commit) => treeOf(git, commit)))).includes(tree);
}
