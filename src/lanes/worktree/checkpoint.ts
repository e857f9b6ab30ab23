import { join } from 'node:path';
import { commitOf, commitTree, setRef } from '../../git/commits.ts';
import { complaintOf, type Git } from '../../git/git.ts';
import type { Context } from '../context.ts';
import { keepLfs } from '../lfs.ts';
import { inventoryOf } from '../setup/inventory.ts';
import type { Checkpoint } from '../types.ts';
import { snapshot } from './snapshot.ts';
import { warningsFor } from './warnings.ts';

export async function checkpoint(context: Context, id: string): Promise<Checkpoint> {
  const { repo, git, layout } = context;
  // The checkout may itself be a lane.
  const { copied, copiedContent, setup, submodules } = await inventoryOf(layout, repo.top);
  const [taken, head] = await Promise.all([
    snapshot(git, layout, { index: join(repo.gitDir, 'index'), copied, copiedContent, setup }),
    commitOf(git, 'HEAD'),
  ]);
  const commit = await commitTree(git, taken.tree, head, `Checkpoint ${id}`);
  const [warnings] = await Promise.all([
    warningsFor(git, repo.gitDir, taken, { submodules, setup }),
    setRef(git, layout.ref('checkpoint', id), commit),
    keepLfs(context, id, head, commit),
  ]);
  return { commit, head, warnings };
}

export async function pin({ repo, git, layout, locks }: Context, id: string, ref: string): Promise<Checkpoint> {
  const upstream = await upstreamOf(git, ref);
  // A fetch fails beside another of the same ref, and beside a worktree that is half registered.
  if (upstream) await locks.run(repo.commonDir, () => fetchBranch(git, upstream));
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`${ref} is not a branch, tag or commit in ${repo.top}`);
  await setRef(git, layout.ref('checkpoint', id), commit);
  return { commit, head: commit, warnings: [] };
}

interface Upstream {
  remote: string;
  branch: string;
}

/** The branch that a remote-tracking ref follows, even if it has never been fetched. */
async function upstreamOf(git: Git, ref: string): Promise<Upstream | undefined> {
  const resolve = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', ref];
  const fullName = (await git.lineIfAny(resolve)) ?? `refs/remotes/${ref.replace(/^(refs\/)?remotes\//, '')}`;
  const remotes = (await git.line(['remote'])).split('\n');
  const remote = remotes.findLast((name) => fullName.startsWith(`refs/remotes/${name}/`));
  return remote ? { remote, branch: fullName.slice(`refs/remotes/${remote}/`.length) } : undefined;
}

async function fetchBranch(git: Git, { remote, branch }: Upstream): Promise<void> {
  const refspec = `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`;
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  const exit = await git.attempt(['fetch', ...options, '--', remote, refspec]);
  if (exit.code !== 0) throw new Error(`Cannot fetch ${branch} from ${remote}: ${complaintOf(exit)}`);
}
