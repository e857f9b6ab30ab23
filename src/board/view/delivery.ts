import type { Delivery, IntegrationFailure, Route } from '../../model/artifact.ts';
import { type Checks, type Destination, type Ending, nameOf } from '../../model/destination.ts';
import { offers, type Task } from '../../model/task.ts';
import { bold, code, joined, listed, mention, say, type Text } from '../../model/text.ts';
import type { Turn } from '../../model/turn.ts';
import { type Button, type Line, lines, type View } from '../../model/view.ts';

// What a board says of branches and pull requests.

const CHECKS_NAMED = 5;

const ROUTE_LABELS: Record<Route, Text> = { apply: say`Integrate`, branch: say`Create branch`, pr: say`Open PR` };

/** One button for the branch that the thread owns, or else one for each of the workspace's routes. */
export function integrateButtons({ id, related }: Task, routes: readonly Route[], style?: Button['style']): Button[] {
  const { remote, url } = related?.destination ?? {};
  if (related?.destination) {
    const label = url ? say`Update PR` : say`Update branch`;
    return [{ label, action: integrateAs(id, remote ? 'pr' : 'branch'), style }];
  }
  return routes.map((route, index) => ({
    label: ROUTE_LABELS[route],
    action: routes.length > 1 || route !== 'apply' ? integrateAs(id, route) : `integrate ${id}`,
    style: index === 0 ? style : undefined,
  }));
}

/** The action names the route, so that the button does what it says even if the thread or the config has changed since. */
function integrateAs(id: string, route: Route): string {
  return `integrate ${id} --as=${route}`;
}

/** Review comments may come at any time, so a pull request's row keeps its Fix until the pull request has ended. */
export function pullRequestButtons({ id, artifact, related }: Task): Button[] {
  const { url, checks } = artifact?.delivery ?? {};
  if (!url || related?.destination?.url !== url) return [];
  return [{ label: say`Fix`, action: `fix ${id}`, style: checks?.state === 'failed' ? 'primary' : undefined }];
}

export function deliveredText(delivery: Delivery, who: Text): Text {
  const { url, remote, updates, branch } = delivery;
  if (url && updates) return say`${bold(say`Pull request`)} updated by ${who}`;
  if (url) return say`${bold(say`Pull request`)} from ${code(branch)} opened by ${who}`;
  if (remote) return say`${bold(say`Pushed`)} to ${code(nameOf(delivery))} by ${who}`;
  return say`${bold(say`Committed`)} to the branch ${code(branch)} by ${who}`;
}

/** Where a task started, how the checks of its push stand, and whether it found its branch at an end. */
export function deliveryLines(task: Task): Line[] {
  const { artifact, origin, ending } = task;
  const delivery = offers(task, 'integrated') ? artifact?.delivery : undefined;
  const checks = delivery?.checks;
  const start = origin?.checkpoint.destination;
  return [
    ...lines([delivery?.target && !delivery.url && !delivery.updates && NOT_OPENED]),
    ...lines([checks && checksText(checks), ending && endingText(ending)]),
    ...lines([start && !delivery && say`works on ${destinationText(start)}`], 'muted'),
  ];
}

export const NOT_OPENED = say`Open the pull request yourself: the host has no ${code('gh')} for this remote.`;

/** An edit notifies nobody, so the end of a push's checks gets a message of its own. */
export function checkNotices({ tasks }: Turn): { key: string; view: View }[] {
  return tasks.flatMap((task) => {
    const { delivery } = task.artifact ?? {};
    const checks = delivery?.checks;
    if (!delivery || !checks || checks.state === 'pending' || checks.state === 'none') return [];
    const summary = say`${mention(task.person)} ${joined([checksText(checks), destinationText(delivery)])}`;
    const buttons = checks.state === 'failed' ? pullRequestButtons(task) : [];
    const parts = [...lines([summary]), ...(buttons.length > 0 ? [{ kind: 'buttons' as const, buttons }] : [])];
    return { key: `checks:${task.id}`, view: { summary, parts } };
  });
}

export function endingText({ of, how }: Omit<Ending, 'at'>): Text {
  const name = destinationText(of);
  if (how === 'deleted') return say`The branch ${code(nameOf(of))} is gone, so this thread starts afresh.`;
  return how === 'merged'
    ? say`This thread starts afresh, since ${name} has been merged.`
    : say`This thread starts afresh, since ${name} has been closed.`;
}

export function branchFailureText(kind: IntegrationFailure['code'], name: string): Text {
  const branch = code(name);
  if (kind === 'default_branch') return say`${branch} is a default branch, and nothing is pushed to one.`;
  return kind === 'checked_out'
    ? say`${branch} is checked out, or has just moved. Switch to another branch there, and try again.`
    : say`${branch} takes no more commits. These changes can still go somewhere new.`;
}

export function destinationText(destination: Destination): Text {
  const number = /\/pull\/(\d+)/.exec(destination.url ?? '')?.[1];
  return number ? say`pull request #${number}` : code(nameOf(destination));
}

function checksText({ state, failed = [] }: Checks): Text {
  switch (state) {
    case 'pending':
      return say`Waiting for its checks`;
    case 'passed':
      return say`✓ Checks passed`;
    case 'failed':
      return say`✗ Checks failed: ${listed(failed, CHECKS_NAMED)}`;
    case 'none':
      return say`No checks have started`;
    case 'unfinished':
      return say`No result from its checks after two hours, so I have stopped looking`;
  }
}
