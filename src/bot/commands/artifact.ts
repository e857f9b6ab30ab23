import { destinationOf } from '../../artifacts/destination.ts';
import { checkoutCaveats } from '../../board/view/caveats.ts';
import { destinationText, NOT_OPENED } from '../../board/view/delivery.ts';
import { diffstat } from '../../board/view/figures.ts';
import { failedDecisionText } from '../../board/view/row.ts';
import { type Artifact, type Delivery, type Intent, Route } from '../../model/artifact.ts';
import { nameOf } from '../../model/destination.ts';
import { Refusal } from '../../model/request.ts';
import { offers, type Task } from '../../model/task.ts';
import { code, joined, listed, say, type Text } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import { workspaceOf } from '../../settings/config.ts';
import type { Arguments, Context, Response } from './context.ts';
import { oneTarget, type TargetQuery } from './target.ts';

export async function integrate(context: Context, { target, argument }: Arguments): Promise<Response> {
  const query = withArtifactIn('integrate', ['pending'], say`No changes are waiting to be integrated in this thread.`);
  // A button has the whole flag, since a terminal shows its action as the command to type.
  const asked = Route.optional().safeParse(argument?.replace(/^--as=/, ''));
  if (!asked.success) {
    throw new Refusal(
      'bad_request',
      say`${code('--as')} takes one of ${listed(Route.options)}, as in ${code('integrate --as branch')}.`,
    );
  }
  const task = await oneTarget(context, target, query);
  return changeCheckout(context, 'integrate', task, await routeFor(context, task, asked.data));
}

/** Changes go to the branch that the thread owns, or else the workspace's first way, unless the person has chosen. */
async function routeFor({ settings, ledger, actor }: Context, task: Task, asked?: Route): Promise<Route | undefined> {
  const routes = workspaceOf(settings(), task.workspace)?.deliver ?? [];
  const destination = destinationOf(task, await ledger.threadTasks(task.id));
  const owned = destination && (destination.remote ? 'pr' : 'branch');
  const route = asked ?? owned ?? routes[0];
  if (destination && route !== owned && route !== 'apply') {
    const advice = say`${code('integrate')} adds to that, and a task with ${code('--fresh')} starts something new.`;
    throw new Refusal('wrong_state', say`This thread works on ${destinationText(destination)}. ${advice}`);
  }
  if (!route || actor.admin || routes.includes(route) || (route === owned && routes.includes('pr'))) return route;
  const what = route === owned ? say`add to a branch in this workspace` : say`use ${code('--as')}`;
  throw new Refusal('not_allowed', say`Only an admin may ${what}.`);
}

export async function undo(context: Context, { target }: Arguments): Promise<Response> {
  const query = withArtifactIn('undo', ['integrated'], say`Nothing has been integrated from this thread.`);
  return changeCheckout(context, 'undo', await oneTarget(context, target, query));
}

export async function discard(context: Context, { target }: Arguments): Promise<Response> {
  const query = withArtifactIn('discard', ['pending'], say`No changes are waiting to be discarded in this thread.`);
  const { id } = await oneTarget(context, target, query);
  await context.manager.artifacts.discard(id, context.actor.person);
  return confirmation(context, say`Discarded ${code(id)}. ${code(`restore ${id}`)} brings it back.`);
}

export async function restore(context: Context, { target }: Arguments): Promise<Response> {
  const query = withArtifactIn('restore', ['discarded', 'superseded'], say`Nothing has been discarded in this thread.`);
  const { id } = await oneTarget(context, target, query);
  const task = await context.manager.artifacts.restore(id, context.actor.person);
  const [usual = 'apply'] = workspaceOf(context.settings(), task.workspace)?.deliver ?? [];
  const text =
    usual === 'apply' && !task.related?.destination
      ? say`Restored ${code(id)}. ${code(`integrate ${id}`)} puts it in the checkout.`
      : say`Restored ${code(id)}. ${code(`integrate ${id}`)} puts it on a branch.`;
  return confirmation(context, withCaveats(text, task));
}

async function changeCheckout(
  context: Context,
  action: Intent['action'],
  { id, artifact }: Task,
  as?: Route,
): Promise<Response> {
  const { done } = await context.manager.artifacts.begin(action, id, context.actor.person, as);
  const outcome = (task: Task): Response => {
    const { decisions = [], delivery } = task.artifact ?? {};
    const failure = failedDecisionText(decisions, task);
    if (failure) return { reply: textView(withCaveats(say`${code(id)}: ${failure}`, task)), failed: 'error' };
    const where = code(task.workspace.name);
    if (delivery) return confirmation(context, deliveredReply(id, delivery));
    if (action === 'undo' && artifact?.delivery) {
      const branch = code(artifact.delivery.branch);
      const text = artifact.delivery.parent
        ? say`Took ${code(id)} off the branch ${branch} again.`
        : say`Deleted the branch ${branch}.`;
      return confirmation(context, text);
    }
    const written = decisions.at(-1)?.written;
    const size = written ? diffstat(written) : say`its files could not be counted`;
    const text =
      action === 'undo'
        ? say`Took ${code(id)} out of ${where} again: ${size}. What you staged or committed stays in git.`
        : say`Integrated ${code(id)} into ${where}: ${size}. Nothing is staged or committed.`;
    return confirmation(context, withCaveats(text, task));
  };
  return { later: done.then(outcome) };
}

function deliveredReply(id: string, delivery: Delivery): Text {
  const { url, link, remote, updates, branch } = delivery;
  if (url && updates) return say`Added ${code(id)} to the pull request: ${url}`;
  if (url) return say`Opened a pull request for ${code(id)}: ${url}`;
  if (!remote) return say`Committed ${code(id)} to the branch ${code(branch)}.`;
  return joined([say`Pushed ${code(id)} to ${code(nameOf(delivery))}.`, !updates && NOT_OPENED, link], ' ');
}

function withCaveats(text: Text, task: Task): Text {
  return joined([text, ...checkoutCaveats(task, task.artifact?.decisions.at(-1))], ' ');
}

function withArtifactIn(verb: string, states: readonly Artifact['state'][], none: Text): TargetQuery {
  return { verb, none, select: (tasks) => tasks.filter((task) => states.some((state) => offers(task, state))) };
}

function confirmation({ via }: Context, text: Text): Response {
  return via === 'text' ? { reply: textView(text) } : {};
}
