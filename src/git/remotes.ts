import { commitOf } from './commits.ts';
import { forkAddress, parentRemote } from './forks.ts';
import { errorLine, type Git } from './git.ts';

/** A remote, or with `fork` the repository of that `owner/name` on the same forge. */
interface Remote {
  remote: string;
  fork?: string;
}

export interface RemoteBranch extends Remote {
  branch: string;
}

export interface Tip {
  commit: string;
  isDefault: boolean;
}

const FETCH_OPTIONS = [
  // This makes git print something even when nothing is new, which avoids simple-git's wait after silence.
  '--verbose',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

export async function remotesOf(git: Git): Promise<string[]> {
  return (await git.porcelain((repo) => repo.getRemotes())).map(({ name }) => name);
}

export function mainRemote(remotes: readonly string[]): string | undefined {
  return remotes.find((name) => name === 'origin') ?? remotes[0];
}

/** The branch that a remote-tracking ref follows, even if it has never been fetched. */
export async function trackedBy(git: Git, ref: string): Promise<RemoteBranch | undefined> {
  const name = await git.lineIfAny(['rev-parse', '--verify', '-q', '--symbolic-full-name', '--end-of-options', ref]);
  return name === undefined || name.startsWith('refs/remotes/')
    ? splitRemote(name ?? ref, await remotesOf(git))
    : undefined;
}

/** Updates one remote-tracking ref, and resolves with its commit. */
export async function fetchBranch(git: Git, { remote, branch }: RemoteBranch): Promise<string> {
  const ref = `refs/remotes/${remote}/${branch}`;
  await fetch(git, { remote }, branch, `+refs/heads/${branch}:${ref}`);
  const commit = await commitOf(git, ref);
  if (!commit) throw new Error(`Cannot fetch ${branch} from ${remote}: it is not a commit`);
  return commit;
}

/**
 * The branch that a pull request is for: `base` if there is one. Otherwise it is the branch that the checkout follows,
 * if the remote still has it, or else the remote's default branch. In a fork, the remote is the parent.
 */
export async function pullRequestTarget(git: Git, base: string | undefined): Promise<RemoteBranch> {
  const remotes = await remotesOf(git);
  const upstream = await git.attempt(['rev-parse', '--symbolic-full-name', `${base ?? 'HEAD'}@{upstream}`]);
  const tracked = (base ? splitRemote(base, remotes) : undefined) ?? splitRemote(upstream.stdout.trim(), remotes);
  const usual = tracked?.remote ?? mainRemote(remotes);
  if (!usual) throw new Error(`${git.top} has no remote to open a pull request on`);
  const remote = base && splitRemote(base, remotes) ? usual : await parentRemote(git, remotes, usual);

  const wanted = tracked?.branch ?? base;
  const listing = await listRemote(git, { remote }, 'HEAD', `refs/heads/${wanted ?? 'HEAD'}`);
  const isThere = wanted !== undefined && listing.includes(`\trefs/heads/${wanted}\n`);
  const branch = isThere || base ? wanted : defaultIn(listing);
  if (!branch) throw new Error(`${remote} has no default branch to open a pull request for`);
  return { remote, branch };
}

/** Fetches what a ref of the remote holds now, and changes no ref here. It gives nothing if the remote has no such ref. */
export async function fetchTip(git: Git, from: Remote, ref: string): Promise<Tip | undefined> {
  const listing = await listRemote(git, from, 'HEAD', ref);
  const commit = listing
    .split('\n')
    .find((line) => /^\w+\t(.*)/.exec(line)?.[1] === ref)
    ?.split('\t')[0];
  if (!commit) return undefined;
  const download = () => fetch(git, from, ref, ref, '--refmap=');
  // A fetch fails while a worktree is half registered.
  if (!(await commitOf(git, commit))) await download().catch(download);
  // A remote whose HEAD leads nowhere declares no default branch, and then the usual names count.
  const defaults = defaultIn(listing) ?? ['main', 'master'];
  return { commit, isDefault: [defaults].flat().some((name) => ref === `refs/heads/${name}`) };
}

/**
 * Pushes the commit by its id, so that nothing which was put on the local branch since goes with it, and never by force.
 * Resolves with the link that the remote printed, if any.
 */
export async function push(git: Git, to: RemoteBranch, commit: string): Promise<string | undefined> {
  // simple-git appends the first two options if they are missing, and after `--` git would take them for refspecs.
  const options = ['--porcelain', '--verbose', '--quiet', '--no-follow-tags', '--recurse-submodules=no'];
  const args = [...options, '--', await addressOf(git, to), `${commit}:refs/heads/${to.branch}`];
  const { remoteMessages } = await git.porcelain((repo) => repo.push(args));
  const links = remoteMessages.all.join('\n').match(/https?:\/\/\S+/g) ?? [];
  return links.find((link) => /pull|merge|compare/.test(link)) ?? links[0];
}

async function fetch(git: Git, from: Remote, name: string, refspec: string, ...options: string[]): Promise<void> {
  const args = [...FETCH_OPTIONS, ...options, '--', await addressOf(git, from), refspec];
  await git.porcelain((repo) =>
    repo.fetch(args).catch(({ message }: Error) => {
      throw new Error(`Cannot fetch ${name} from ${from.fork ?? from.remote}: ${errorLine(message)}`);
    }),
  );
}

async function listRemote(git: Git, of: Remote, ...refs: string[]): Promise<string> {
  const args = ['--symref', '--', await addressOf(git, of), ...refs];
  return git.porcelain((repo) =>
    repo.listRemote(args).catch(({ message }: Error) => {
      throw new Error(`Cannot reach ${of.fork ?? of.remote}: ${errorLine(message)}`);
    }),
  );
}

async function addressOf(git: Git, { remote, fork }: Remote): Promise<string> {
  return fork ? forkAddress(git, remote, fork) : remote;
}

function defaultIn(listing: string): string | undefined {
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
}

/** Splits a name such as `origin/main`. The names of both remotes and branches may contain slashes. */
export function splitRemote(ref: string, remotes: readonly string[]): RemoteBranch | undefined {
  const name = ref.replace(/^(refs\/)?remotes\//, '');
  const remote = remotes.findLast((one) => name.startsWith(`${one}/`));
  return remote ? { remote, branch: name.slice(remote.length + 1) } : undefined;
}
