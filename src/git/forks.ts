import type { Git } from './git.ts';

/** A repository on a forge. `slug` is its `owner/name`. */
export interface Hosted {
  host: string;
  slug: string;
}

const ADDRESS =
  /^(?:(?:https?|ssh|git):\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/]+@)?([^:/]+):(?!\/))(.+?\/.+?)(?:\.git)?\/?$/;

/** Reads a remote's address, or a link to a pull request. A path on this machine gives nothing. */
export function hostedAt(address: string): Hosted | undefined {
  const [, host, sshHost, slug] = ADDRESS.exec(address.replace(/\/pull\/\d+(?:[/?#].*)?$/, '')) ?? [];
  return slug ? { host: (host ?? sshHost ?? '').toLowerCase(), slug } : undefined;
}

export async function hostedOf(git: Git, remote: string): Promise<Hosted | undefined> {
  return hostedAt(await addressOf(git, remote));
}

/** A remote's host may be an alias from the SSH config, such as `work` or `github.com-work`. */
export function isOnHost(remote: Hosted, host: string): boolean {
  return remote.host.includes(host) || !remote.host.includes('.');
}

/** The first of these remotes that leads to a repository. */
export async function remoteFor(git: Git, remotes: readonly string[], wanted: Hosted): Promise<string | undefined> {
  for (const remote of remotes) {
    const hosted = await hostedOf(git, remote);
    if (hosted?.slug.toLowerCase() === wanted.slug.toLowerCase() && isOnHost(hosted, wanted.host)) return remote;
  }
  return undefined;
}

/** The address of a fork, with the protocol and the login of the remote that it is a fork of. */
export async function forkAddress(git: Git, remote: string, fork: string): Promise<string> {
  const address = await addressOf(git, remote);
  const slug = hostedAt(address)?.slug;
  if (!slug) throw new Error(`${remote} is no longer on a forge, so its fork ${fork} cannot be reached`);
  return `${address.slice(0, address.lastIndexOf(slug))}${fork}.git`;
}

/** The remote that takes pull requests: the one that `gh repo set-default` chose, or else a fork's `upstream`. */
export async function parentRemote(git: Git, remotes: readonly string[], remote: string): Promise<string> {
  const chosen = await git.lineIfAny(['config', '--get-regexp', '^remote\\..*\\.gh-resolved$', '^base$']);
  const parent = /^remote\.(.+)\.gh-resolved /.exec(chosen ?? '')?.[1] ?? 'upstream';
  return remotes.includes(parent) && (await shareForge(git, remote, parent)) ? parent : remote;
}

/** The remote that takes new branches: git's `remote.pushDefault`, or else `origin` if that is a fork of `target`. */
export async function pushRemote(git: Git, remotes: readonly string[], target: string): Promise<string> {
  const configured = await git.lineIfAny(['config', 'remote.pushDefault']);
  if (configured && remotes.includes(configured)) return configured;
  const isFork = remotes.includes('origin') && target !== 'origin' && (await shareForge(git, 'origin', target));
  return isFork && (await parentRemote(git, remotes, 'origin')) === target ? 'origin' : target;
}

async function shareForge(git: Git, a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all([hostedOf(git, a), hostedOf(git, b)]);
  return Boolean(first && second && (isOnHost(first, second.host) || isOnHost(second, first.host)));
}

/** `insteadOf` may expand a short form into a forge's address, or turn that address into a mirror's path. */
async function addressOf(git: Git, remote: string): Promise<string> {
  const used = await git.line(['ls-remote', '--get-url', '--', remote]);
  return hostedAt(used) ? used : ((await git.lineIfAny(['config', `remote.${remote}.url`])) ?? used);
}
