import { randomUUID } from 'node:crypto';
import { createBranch, deleteBranch } from '../../git/branches.ts';
import { commitAsUser, commitOf } from '../../git/commits.ts';
import { type Environment, Git } from '../../git/git.ts';
import { fetchBranch, isPushed, pullRequestTarget, push } from '../../git/remotes.ts';
import type { Repository } from '../../git/repository.ts';
import type { Delivery, IntegrationFailure } from '../../model/artifact.ts';
import type { TaskWithArtifact } from '../../model/task.ts';
import { MARKER_VARIABLE, type NewTree } from '../../process/tree.ts';
import { byName, type Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { recordDelivery } from '../../store/transitions.ts';
import { duration } from '../../util/format.ts';
import { masked } from '../../util/mask.ts';
import { messageOf } from '../../util/strings.ts';
import { withDeadline } from '../../util/timers.ts';
import { branchFor, commandFailure, messageFor } from './message.ts';
import { openPullRequest } from './pull-request.ts';
import { treeToDeliver } from './tree.ts';

export interface PublishDeps {
  settings: Settings;
  ledger: Ledger;
  gitEnv: () => Environment;
  newTree: NewTree;
}

/** Takes an artifact to a branch, and on to a pull request. Every step can be repeated, so a failure can be retried. */
export async function publish(
  deps: PublishDeps,
  repo: Repository,
  task: TaskWithArtifact,
  as: Delivery['as'],
): Promise<IntegrationFailure | undefined> {
  const { settings, ledger, gitEnv, newTree } = deps;
  const marker = randomUUID();
  const processes = newTree({ purpose: 'delivery', marker, directory: repo.top });

  const deliver = async (signal: AbortSignal): Promise<IntegrationFailure | undefined> => {
    const git = Git.from(repo.top, gitEnv(), signal).in(repo);
    // The marker lets `processes` find what a hook or a signing program starts.
    const user = Git.asUser(repo.top, { ...gitEnv(), [MARKER_VARIABLE]: marker }, signal);
    const { subject, body } = await maskedMessage(deps, task);
    const pushed = await resumeOrDiscard(git, task.artifact.delivery, as);
    const draft = pushed ?? (await draftCommit(deps, git, user, task, as, `${subject}\n\n${body}\n`));
    if ('code' in draft) return draft;

    const delivery = await claimBranch(ledger, git, task, draft, pushed?.branch ?? branchFor(subject, task));
    const { target, branch, commit } = delivery;
    if (!target) return undefined;
    await push(user, { remote: target.remote, branch }, commit).catch(failedAs('git push'));
    const url = await openPullRequest(processes, { head: branch, base: target.branch, subject, body }, signal);
    await ledger.apply(task.id, recordDelivery({ ...delivery, url }));
    return undefined;
  };

  const ms = settings().limits.setupTimeout;
  const late = new Error(`it took longer than ${duration(ms)}`);
  return withDeadline({ ms, late }, deliver).catch(async (error): Promise<IntegrationFailure> => {
    // Only a timeout stops what is left running. Otherwise that is the operator's, such as a credential cache.
    if (error === late) await processes.stop();
    return { code: 'error', files: [], detail: settings().mask(messageOf(error)) };
  });
}

async function draftCommit(
  deps: PublishDeps,
  git: Git,
  user: Git,
  task: TaskWithArtifact,
  as: Delivery['as'],
  message: string,
) {
  const configured = byName(deps.settings().workspaces, task.workspace.name)?.base;
  const base = configured === 'checkout' ? undefined : configured;
  const target = as === 'pr' ? await pullRequestTarget(git, base) : undefined;
  // A task that starts just now may be fetching the same ref, and then one of the two fetches fails.
  const onto = await (target
    ? fetchBranch(git, target).catch(() => fetchBranch(git, target))
    : commitOf(git, base ?? 'HEAD'));
  const tree = await treeToDeliver(git, task, onto);
  const detail = target ? `${target.remote}/${target.branch}` : (base ?? 'HEAD');
  if (typeof tree !== 'string') return { ...tree, detail };
  return { as, target, commit: await commitAsUser(user, tree, onto, message).catch(failedAs('git commit-tree')) };
}

/** Adds a number to `name` if another commit has that branch. */
async function claimBranch(
  ledger: Ledger,
  git: Git,
  task: TaskWithArtifact,
  draft: Omit<Delivery, 'branch'>,
  name: string,
) {
  for (let attempt = 1; ; attempt++) {
    const delivery: Delivery = { ...draft, branch: attempt === 1 ? name : `${name}-${attempt}` };
    // Record the branch before creating it, so that recovery after a restart knows which one to look at.
    await ledger.apply(task.id, recordDelivery(delivery));
    if (await createBranch(git, delivery.branch, delivery.commit)) return delivery;
  }
}

async function maskedMessage(
  { ledger, settings }: PublishDeps,
  task: TaskWithArtifact,
): Promise<{ subject: string; body: string }> {
  const found = await Promise.all(task.origin.ancestors.map((ancestor) => ledger.findTask(ancestor.task)));
  // Mask the texts before they are shortened, since half a secret would no longer be recognised.
  return messageFor(masked([...found.flatMap((one) => one?.task ?? []).reverse(), task], settings().mask));
}

/**
 * Resolves with an earlier attempt if its commit reached the remote. Otherwise its branch is deleted and the commit is
 * made again, since the remote may have refused it for its author or its signature.
 */
async function resumeOrDiscard(git: Git, earlier: Delivery | undefined, as: Delivery['as']) {
  if (!earlier) return undefined;
  const { target, branch, commit } = earlier;
  if (as === 'pr' && target && (await isPushed(git, { remote: target.remote, branch }, commit))) return earlier;
  await deleteBranch(git, branch, commit);
  return undefined;
}

function failedAs(command: string): (error: unknown) => Promise<never> {
  return (error) => Promise.reject(new Error(commandFailure(command, messageOf(error))));
}
