import { commitOf } from '../../git/commits.ts';
import { complaintOf, type Git } from '../../git/git.ts';

export interface Target {
  remote: string;
  branch: string;
  commit: string;
}

/**
 * The workspace's `base` if it has one. Otherwise the branch that the checkout follows, if the remote still has it, or
 * else the remote's default branch.
 */
export async function fetchTarget(git: Git, base: string | undefined): Promise<Target> {
  const remotes = (await git.line(['remote'])).split('\n').filter(Boolean);
  const upstream = await git.attempt(['rev-parse', '--symbolic-full-name', `${base ?? ''}@{upstream}`]);
  const names = [base, upstream.code === 0 ? upstream.stdout.trim() : undefined].flatMap((name) => name ?? []);
  const [tracked] = names
    .map((name) => name.replace(/^(refs\/)?remotes\//, ''))
    .flatMap((name) =>
      remotes.filter((one) => name.startsWith(`${one}/`)).map((one) => [one, name.slice(one.length + 1)]),
    );
  const remote = tracked?.[0] ?? remotes.find((name) => name === 'origin') ?? remotes[0];
  if (!remote) throw new Error(`${git.top} has no remote to open a pull request on`);

  const wanted = tracked?.[1] ?? base;
  const listing = await git.attempt(['ls-remote', '--symref', '--', remote, 'HEAD', `refs/heads/${wanted ?? 'HEAD'}`]);
  if (listing.code !== 0) throw new Error(`Cannot reach ${remote}: ${complaintOf(listing)}`);
  const isThere = wanted !== undefined && listing.stdout.includes(`\trefs/heads/${wanted}\n`);
  const branch = isThere || base ? wanted : /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing.stdout)?.[1];
  if (!branch) throw new Error(`${remote} has no default branch to open a pull request for`);

  const ref = `refs/remotes/${remote}/${branch}`;
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  const fetch = ['fetch', ...options, '--', remote, `+refs/heads/${branch}:${ref}`];
  // A task that starts just now may be fetching the same ref, and then one of the two fails.
  const first = await git.attempt(fetch);
  const fetched = first.code === 0 ? first : await git.attempt(fetch);
  const commit = fetched.code === 0 && (await commitOf(git, ref));
  if (!commit) throw new Error(`Cannot fetch ${branch} from ${remote}: ${complaintOf(fetched)}`);
  return { remote, branch, commit };
}
