import { commitOf } from './commits.ts';
import { errorLine, type Git } from './git.ts';

export interface RemoteBranch {
  remote: string;
  branch: string;
}

export async function remotesOf(git: Git): Promise<string[]> {
  return (await git.porcelain((repo) => repo.getRemotes())).map(({ name }) => name);
}

/** The branch that a remote-tracking ref follows, even if it has never been fetched. */
export async function trackedBy(git: Git, ref: string): Promise<RemoteBranch | undefined> {
  const name = await git.lineIfAny(['rev-parse', '--verify', '-q', '--symbolic-full-name', '--end-of-options', ref]);
  return name === undefined || name.startsWith('refs/remotes/') ? parse(name ?? ref, await remotesOf(git)) : undefined;
}

/** Updates one remote-tracking ref, and resolves with its commit. */
export async function fetchBranch(git: Git, { remote, branch }: RemoteBranch): Promise<string> {
  const ref = `refs/remotes/${remote}/${branch}`;
  // `--verbose` makes git print something even when nothing is new, which avoids simple-git's wait after silence.
  const options = ['--verbose', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  await git.porcelain((repo) =>
    repo.fetch([...options, '--', remote, `+refs/heads/${branch}:${ref}`]).catch(({ message }: Error) => {
      throw new Error(`Cannot fetch ${branch} from ${remote}: ${errorLine(message)}`);
    }),
  );
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`Cannot fetch ${branch} from ${remote}: it is not a commit`);
  return commit;
}

/**
 * The branch that a pull request is for: `base` if there is one. Otherwise it is the branch that the checkout follows,
 * if the remote still has it, or else the remote's default branch.
 */
export async function pullRequestTarget(git: Git, base: string | undefined): Promise<RemoteBranch> {
  const remotes = await remotesOf(git);
  const upstream = await git.attempt(['rev-parse', '--symbolic-full-name', `${base ?? 'HEAD'}@{upstream}`]);
  const tracked = (base ? parse(base, remotes) : undefined) ?? parse(upstream.stdout.trim(), remotes);
  const remote = tracked?.remote ?? remotes.find((name) => name === 'origin') ?? remotes[0];
  if (!remote) throw new Error(`${git.top} has no remote to open a pull request on`);

  const wanted = tracked?.branch ?? base;
  const listing = await listRemote(git, remote, 'HEAD', `refs/heads/${wanted ?? 'HEAD'}`);
  const isThere = wanted !== undefined && listing.includes(`\trefs/heads/${wanted}\n`);
  const branch = isThere || base ? wanted : /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
  if (!branch) throw new Error(`${remote} has no default branch to open a pull request for`);
  return { remote, branch };
}

export async function isPushed(git: Git, { remote, branch }: RemoteBranch, commit: string): Promise<boolean> {
  return (await listRemote(git, remote, `refs/heads/${branch}`)).startsWith(commit);
}

/** Pushes the commit by its id, so that nothing which was put on the local branch since goes with it. */
export async function push(git: Git, { remote, branch }: RemoteBranch, commit: string): Promise<void> {
  // simple-git appends the first two options if they are missing, and after `--` git would take them for refspecs.
  const options = ['--porcelain', '--verbose', '--quiet', '--no-follow-tags', '--recurse-submodules=no'];
  await git.porcelain((repo) => repo.push([...options, '--', remote, `${commit}:refs/heads/${branch}`]));
}

function listRemote(git: Git, remote: string, ...refs: string[]): Promise<string> {
  return git.porcelain((repo) =>
    repo.listRemote(['--symref', '--', remote, ...refs]).catch(({ message }: Error) => {
      throw new Error(`Cannot reach ${remote}: ${errorLine(message)}`);
    }),
  );
}

/** Splits a name such as `origin/main`. The names of both remotes and branches may contain slashes. */
function parse(ref: string, remotes: readonly string[]): RemoteBranch | undefined {
  const name = ref.replace(/^(refs\/)?remotes\//, '');
  const remote = remotes.findLast((one) => name.startsWith(`${one}/`));
  return remote ? { remote, branch: name.slice(remote.length + 1) } : undefined;
}
