import { createBranch, deleteBranch, moveBranch } from '../../git/branches.ts';
import { commitAsUser, commitOf } from '../../git/commits.ts';
import { pushRemote } from '../../git/forks.ts';
import type { Git } from '../../git/git.ts';
import { fetchBranch, fetchTip, pullRequestTarget, push, remotesOf } from '../../git/remotes.ts';
import type { Delivery, IntegrationFailure } from '../../model/artifact.ts';
import { type Destination, nameOf } from '../../model/destination.ts';
import type { Task, TaskWithArtifact } from '../../model/task.ts';
import type { Ledger } from '../../store/ledger.ts';
import { recordDelivery, recordEnding } from '../../store/transitions.ts';
import { messageOf, oneLine, tail } from '../../util/strings.ts';
import { deliveredTo, isDelivered } from '../destination.ts';
import type { Gh } from '../forge/gh.ts';
import { withPullRequest } from '../forge/pull-request.ts';
import { tipOf } from '../tip.ts';
import { branchFor, type Message, trailerOf } from './message.ts';
import { treeToDeliver } from './tree.ts';

/** How often a commit is made again because someone else has pushed first. */
const MOST_RACES = 3;

/** What one attempt at a delivery works with. */
export interface Courier {
  ledger: Ledger;
  task: TaskWithArtifact;
  as: Delivery['as'];
  message: Message;
  git: Git;
  /** Commits and pushes in the user's name. */
  user: Git;
  gh: Gh;
}

type Result = Delivery | IntegrationFailure;

/** Makes a branch with one commit, and pushes it if it is for a pull request. */
export async function startBranch(courier: Courier, base: string | undefined): Promise<Result> {
  const { ledger, task, as, git, message } = courier;
  const target = as === 'pr' ? await pullRequestTarget(git, base) : undefined;
  // A task that starts just now may be fetching the same ref, and then one of the two fetches fails.
  const onto = await (target
    ? fetchBranch(git, target).catch(() => fetchBranch(git, target))
    : commitOf(git, base ?? 'HEAD'));
  const commit = await commitOnto(courier, onto, target ? nameOf(target) : (base ?? 'HEAD'));
  if (typeof commit !== 'string') return commit;

  const remote = target && (await pushRemote(git, await remotesOf(git), target.remote));
  const name = branchFor(message.title, task);
  // A number is added to the name while another commit has it.
  for (let attempt = 1; ; attempt++) {
    const delivery: Delivery = { as, commit, target, remote, branch: attempt === 1 ? name : `${name}-${attempt}` };
    await ledger.apply(task.id, recordDelivery(delivery));
    if (await createBranch(git, delivery.branch, commit)) return pushed(courier, delivery);
  }
}

/** Adds one commit to a branch as it is now, unless an earlier attempt has done so. */
export async function addToBranch(courier: Courier, destination: Destination): Promise<Result> {
  const { ledger, task, as, git, gh } = courier;
  const failure = (code: IntegrationFailure['code']): Result => ({ code, files: [], detail: nameOf(destination) });
  let refused: { error: unknown; parent: string } | undefined;
  for (let races = 0; ; races++) {
    const tip = await tipOf(gh, git, destination);
    if (typeof tip === 'string') {
      await ledger.apply(task.id, recordEnding(destination, tip));
      return failure('branch_ended');
    }
    if (tip.isDefault) return failure('default_branch');
    const parent = tip.commit;
    const earlier = (refused || task.artifact.delivery) && (await commitOfTask(git, task, parent));
    if (earlier) return { ...destination, as, commit: earlier, parent: await commitOf(git, `${earlier}^`) };
    if (refused && (refused.parent === parent || races > MOST_RACES)) throw refused.error;

    const commit = await commitOnto(courier, parent, nameOf(destination));
    if (typeof commit !== 'string') return commit;
    const delivery: Delivery = { ...destination, as, commit, parent };
    // A record with a `url` tells recovery that the delivery is finished.
    await ledger.apply(task.id, recordDelivery({ ...delivery, url: undefined, link: undefined, updates: true }));
    if (!destination.remote)
      return (await moveBranch(git, destination.branch, parent, commit)) ? delivery : failure('checked_out');
    try {
      return await pushed(courier, delivery);
    } catch (error) {
      refused = { error, parent };
    }
  }
}

/**
 * The new branch that an unfinished delivery left on the remote, which may have a pull request although no link came back.
 * A branch that never got there is deleted, since the remote may have refused its commit for its author or signature.
 */
export async function unfinishedBranch(courier: Courier, series: readonly Task[]): Promise<Destination | undefined> {
  const { task, as, git, gh } = courier;
  for (const other of series.toReversed()) {
    const delivery = other.artifact?.delivery;
    if (!delivery || delivery.updates || isDelivered(other) || other.artifact?.state === 'discarded') continue;
    const destination = deliveredTo(delivery);
    const { remote, branch } = destination;
    if (series.some(({ ending }) => ending?.of.branch === branch)) continue;
    if (as === 'pr' && remote) {
      // gh refuses a second pull request only while the first is open.
      const { url } = await withPullRequest(gh, git, destination, 'all');
      if (url || (await fetchTip(git, { remote }, `refs/heads/${branch}`))) return { ...destination, url };
    }
    if (other.id === task.id) await deleteBranch(git, branch, delivery.commit);
  }
  return undefined;
}

async function commitOnto({ git, user, task, message }: Courier, onto: string | undefined, detail: string) {
  const tree = await treeToDeliver(git, task, onto);
  if (typeof tree !== 'string') return { ...tree, detail };
  return commitAsUser(user, tree, onto, message.commit).catch(failedAs('git commit-tree'));
}

async function pushed({ user }: Courier, delivery: Delivery): Promise<Delivery> {
  const { remote, fork, branch, commit } = delivery;
  const link = remote && (await push(user, { remote, fork, branch }, commit).catch(failedAs('git push')));
  return { ...delivery, link: link ?? delivery.link };
}

/** A task's commit is looked for by its trailer, which outlasts a rebase. */
async function commitOfTask(git: Git, { id, origin }: TaskWithArtifact, tip: string): Promise<string | undefined> {
  const search = ['--max-count=1', '--fixed-strings', `--grep=${trailerOf(id)}`];
  return (await git.line(['rev-list', ...search, tip, `^${origin.checkpoint.commit}`])) || undefined;
}

/** Gives one line from the end of a failed command's output, without git's hints. */
function failedAs(command: string): (error: unknown) => never {
  return (error) => {
    const output = messageOf(error).replace(/^(hint:.*|Done)$/gm, '');
    throw new Error(`${command} failed: ${oneLine(tail(output, 600), 600)}`);
  };
}
