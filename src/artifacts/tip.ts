import { commitOf } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { fetchTip, type Tip } from '../git/remotes.ts';
import type { Destination, Ending } from '../model/destination.ts';
import { type Gh, GhError } from './forge/gh.ts';
import { endingOf, State } from './forge/pull-request.ts';

/** Where a destination is now, freshly fetched, or else how it has ended. */
export async function tipOf(gh: Gh, git: Git, destination: Destination): Promise<Tip | Ending['how']> {
  const { branch, remote, fork, url } = destination;
  const ref = `refs/heads/${branch}`;
  if (!remote) {
    const commit = await commitOf(git, ref);
    return commit ? { commit, isDefault: false } : 'deleted';
  }
  const ended = url && (await gh.pullRequest(url, State).then(endingOf, unlessMissing));
  return ended || ((await fetchTip(git, { remote, fork }, ref)) ?? 'deleted');
}

/** A branch is still updated on a host that has lost its gh. */
function unlessMissing(error: unknown): undefined {
  if (error instanceof GhError && error.why === 'missing') return undefined;
  throw error;
}
