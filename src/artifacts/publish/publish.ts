import { randomUUID } from 'node:crypto';
import { type Environment, Git } from '../../git/git.ts';
import type { Repository } from '../../git/repository.ts';
import type { Delivery, IntegrationFailure } from '../../model/artifact.ts';
import type { Task, TaskWithArtifact } from '../../model/task.ts';
import type { Thread } from '../../model/thread.ts';
import { MARKER_VARIABLE, type NewTree } from '../../process/tree.ts';
import { type Settings, workspaceOf } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { recordDelivery } from '../../store/transitions.ts';
import { duration } from '../../util/format.ts';
import { masked } from '../../util/mask.ts';
import { messageOf } from '../../util/strings.ts';
import { unlessAborted, withDeadline } from '../../util/timers.ts';
import { destinationIn, isDelivered, seriesOf } from '../destination.ts';
import { Gh } from '../forge/gh.ts';
import { openPullRequest } from '../forge/pull-request.ts';
import { addToBranch, type Courier, startBranch, unfinishedBranch } from './branch.ts';
import { type Message, messageFor } from './message.ts';

export interface PublishDeps {
  settings: Settings;
  ledger: Ledger;
  gitEnv: () => Environment;
  newTree: NewTree;
  linkTo?(thread: Thread): Promise<string | undefined>;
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
  const courierFor = async (signal: AbortSignal): Promise<Courier> => ({
    ledger,
    task,
    as,
    git: Git.from(repo.top, gitEnv(), signal).in(repo),
    // The marker lets `processes` find what a hook or a signing program starts.
    user: Git.asUser(repo.top, { ...gitEnv(), [MARKER_VARIABLE]: marker }, signal),
    gh: new Gh(newTree, repo.top, signal),
    message: await unlessAborted(maskedMessage(deps, task), signal),
  });
  const configured = workspaceOf(settings(), task.workspace)?.base;
  const base = configured === 'checkout' ? undefined : configured;

  const ms = settings().limits.setupTimeout;
  const late = new Error(`it took longer than ${duration(ms)}`);
  return withDeadline({ ms, late }, async (signal) => deliver(await courierFor(signal), base)).catch(
    async (error): Promise<IntegrationFailure> => {
      // Only a timeout stops what is left running. Otherwise that is the operator's, such as a credential cache.
      if (error === late) await processes.stop();
      return { code: 'error', files: [], detail: settings().mask(messageOf(error)) };
    },
  );
}

async function deliver(courier: Courier, base: string | undefined): Promise<IntegrationFailure | undefined> {
  const { ledger, task, as, gh, git, message } = courier;
  const series = seriesOf(task, await ledger.threadTasks(task.id));
  const owned = destinationIn(series);
  // Whoever asked for a local branch has not asked for a push, though the thread may have opened a pull request since.
  const fits = owned && (owned.remote !== undefined) === (as === 'pr');
  const destination = fits ? owned : await unfinishedBranch(courier, series);
  const delivery = await (destination ? addToBranch(courier, destination) : startBranch(courier, base));
  if ('code' in delivery) return delivery;

  const { remote, branch, target } = delivery;
  const texts = { title: message.title, body: message.pullRequest };
  const url =
    delivery.url ??
    (remote && target && (await openPullRequest(gh, git, { head: { remote, branch }, target, ...texts })));
  const finished: Delivery = url ? { ...delivery, url, link: undefined, checks: { state: 'pending' } } : delivery;
  await ledger.apply(task.id, recordDelivery({ ...finished, updates: fits }));
  return undefined;
}

async function maskedMessage({ ledger, settings, linkTo }: PublishDeps, task: TaskWithArtifact): Promise<Message> {
  const thread = (await ledger.findTask(task.id))?.turn.thread;
  // A pull request is worth more than its link back to the thread.
  const link = thread && (await linkTo?.(thread).catch(() => undefined));
  const { mask } = settings();
  // Mask the texts before they are shortened, since half a secret would no longer be recognised.
  return messageFor(masked(task, mask), masked(await undeliveredBefore(ledger, task), mask), link);
}

/** The tasks whose work this one holds and no branch has yet, first to last. */
async function undeliveredBefore(ledger: Ledger, { origin, brief }: Task): Promise<Task[]> {
  const id = origin?.ancestors[0]?.task ?? brief.resolves;
  const before = id && (await ledger.findTask(id))?.task;
  return before && !isDelivered(before) ? [...(await undeliveredBefore(ledger, before)), before] : [];
}
