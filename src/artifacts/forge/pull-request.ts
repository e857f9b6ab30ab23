import { z } from 'zod';
import { type Hosted, hostedAt, hostedOf, isOnHost, pushRemote, remoteFor } from '../../git/forks.ts';
import type { Git } from '../../git/git.ts';
import { type RemoteBranch, remotesOf } from '../../git/remotes.ts';
import { type Destination, type Ending, nameOf } from '../../model/destination.ts';
import { TaskAbort } from '../../model/failure.ts';
import { type Gh, GhError } from './gh.ts';

export const State = z.object({ state: z.enum(['OPEN', 'MERGED', 'CLOSED']) });

const Head = State.extend({
  url: z.string(),
  number: z.number(),
  headRefName: z.string(),
  // A fork that has been deleted has no name.
  headRepository: z.object({ name: z.string() }).nullish(),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  isCrossRepository: z.boolean(),
});

interface PullRequest {
  destination: Destination;
  /** Where its repository keeps its head, even after the branch has gone. */
  head: { remote: string; ref: string };
  ended?: Ending['how'];
}

export function endingOf({ state }: z.infer<typeof State>): Ending['how'] | undefined {
  return ({ OPEN: undefined, MERGED: 'merged', CLOSED: 'closed' } as const)[state];
}

/** Looks up a pull request by its number or link. It gives nothing for one of a repository that no remote leads to. */
export async function findPullRequest(gh: Gh, git: Git, which: string): Promise<PullRequest | undefined> {
  const remotes = await remotesOf(git);
  if (/^\d+$/.test(which) ? remotes.length === 0 : !(await isOurs(gh, git, remotes, which))) return undefined;
  return locate(git, remotes, await gh.pullRequest(which, Head));
}

/** The diff of any pull request on github.com or on the checkout's own host. gh would send its token to any other too. */
export async function diffOf(gh: Gh, which: string): Promise<string> {
  const host = /^\d+$/.test(which) ? undefined : new URL(which).hostname;
  if (host && host !== 'github.com' && host !== (await hostOf(gh).catch(() => undefined))) {
    throw new TaskAbort('setup_failed', `${host} is neither github.com nor the host of this repository`);
  }
  return gh.text(['pr', 'diff', '--color=never', which]);
}

/** gh would call whatever host a link names, and be believed. So a host that only resembles a remote's must be gh's own. */
async function isOurs(gh: Gh, git: Git, remotes: readonly string[], link: string): Promise<boolean> {
  const remote = await remoteOf(git, remotes, link);
  if (!remote) return false;
  const host = hostedAt(link)?.host;
  return host === (await hostedOf(git, remote))?.host || host === (await hostOf(gh));
}

/** A branch with the link of its pull request in that state, if gh knows of one. */
export async function withPullRequest(
  gh: Gh,
  git: Git,
  destination: Destination,
  state: 'open' | 'all' = 'open',
): Promise<Destination> {
  const { remote, branch } = destination;
  if (!remote || !(await hostedOf(git, remote))) return destination;
  const list = ['pr', 'list', `--head=${branch}`, `--state=${state}`, `--json=${Object.keys(Head.shape)}`];
  const listed = await gh
    .json(list, z.array(Head))
    .catch((error) => (error instanceof GhError ? [] : Promise.reject(error)));
  const remotes = await remotesOf(git);
  // Any fork may have a branch of the same name.
  const located = await Promise.all(listed.map((one) => locate(git, remotes, one)));
  return located.find((one) => one && nameOf(one.destination) === nameOf(destination))?.destination ?? destination;
}

async function locate(git: Git, remotes: string[], found: z.infer<typeof Head>): Promise<PullRequest | undefined> {
  const { url, number, headRefName: branch } = found;
  const remote = await remoteOf(git, remotes, url);
  if (!remote) return undefined;

  const slug = `${found.headRepositoryOwner?.login}/${found.headRepository?.name}`;
  const ours = await pushRemote(git, remotes, remote);
  const isOurFork = (await hostedOf(git, ours))?.slug.toLowerCase() === slug.toLowerCase();
  const where = !found.isCrossRepository ? { remote } : isOurFork ? { remote: ours } : { remote, fork: slug };
  return {
    destination: { branch, url, ...where },
    head: { remote, ref: `refs/pull/${number}/head` },
    ended: endingOf(found),
  };
}

async function remoteOf(git: Git, remotes: readonly string[], link: string): Promise<string | undefined> {
  const hosted = hostedAt(link);
  return hosted && remoteFor(git, remotes, hosted);
}

/** Opens a pull request for a branch that is pushed, and resolves with its link. Without gh, or on another forge, it gives none. */
export async function openPullRequest(
  gh: Gh,
  git: Git,
  { head, target, title, body }: { head: RemoteBranch; target: RemoteBranch; title: string; body: string },
): Promise<string | undefined> {
  const [from, to] = await Promise.all([hostedOf(git, head.remote), hostedOf(git, target.remote)]);
  const owner = from && to && from.slug !== to.slug ? `${from.slug.split('/')[0]}:` : '';
  const create = ['pr', 'create', `--head=${owner}${head.branch}`, `--base=${target.branch}`, `--title=${title}`];
  try {
    const repo = to ? [`--repo=${await repoArgument(gh, to)}`] : [];
    const url = (await gh.text([...create, ...repo, '--body-file=-'], body)).match(/https?:\/\/\S+/g)?.at(-1);
    if (!url) throw new GhError('gh gave no link to a pull request');
    return url;
  } catch (error) {
    if (!(error instanceof GhError)) throw error;
    const { why, message } = error;
    if (why === 'missing' || why === 'other_forge' || (why === 'logged_out' && !to?.host.includes('github')))
      return undefined;
    // "Already exists" means that an earlier attempt opened the pull request, and its answer was lost.
    const existing = /already exists:?\s+(https?:\S+)/.exec(message)?.[1];
    if (existing) return existing;
    throw new Error(`${head.branch} is pushed, but ${message}`);
  }
}

/** Left to itself, gh would choose among the remotes. */
async function repoArgument(gh: Gh, hosted: Hosted): Promise<string> {
  const hostname = await hostOf(gh);
  if (!isOnHost(hosted, hostname)) throw new GhError(`${hosted.host} is not GitHub`, 'other_forge');
  return `${hostname}/${hosted.slug}`;
}

/** The host of the checkout's repository. gh is asked for it, since it sees through SSH aliases. */
async function hostOf(gh: Gh): Promise<string> {
  return new URL((await gh.json(['repo', 'view', '--json=url'], z.object({ url: z.url() }))).url).hostname;
}
