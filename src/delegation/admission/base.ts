import { destinationOf, isOvertaken, seriesOf } from '../../artifacts/destination.ts';
import { isInCheckout } from '../../artifacts/supersede.ts';
import type { ListedWorkspace } from '../../lanes/workspaces.ts';
import { isAuxiliary } from '../../model/coordination.ts';
import type { Base } from '../../model/origin.ts';
import { Refusal, type Request } from '../../model/request.ts';
import { isLive, isQuarantined, offers, type Task, type WorkspaceRef } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { checkPresent, isSameWorkspace } from './choose.ts';

/** Which task a new one builds on, given the thread's tasks, oldest first. `undefined` means a new checkpoint. */
export function chooseBase(
  request: Pick<Request, 'on' | 'fresh' | 'branch'>,
  harness: string,
  workspace: WorkspaceRef,
  all: readonly Task[],
): Base | undefined {
  const tasks = all.filter((task) => isSameWorkspace(task.workspace, workspace));
  if (request.on !== undefined) return baseOn(named(request.on, tasks));
  if (request.fresh || request.branch) return undefined;

  const mainline = tasks.filter((task) => !isAuxiliary(task));
  const own = mainline.filter((task) => task.harness === harness);
  // While the thread owns a branch, changes that were meant for somewhere else are no base.
  const latest = mainline.findLast(({ origin }) => origin);
  const eligible = latest && destinationOf(latest, tasks) ? seriesOf(latest, tasks) : tasks;
  const pending = (task: Task): boolean =>
    offers(task, 'pending') && eligible.includes(task) && !isInCheckout(task.id, tasks) && !isOvertaken(task, tasks);
  const whole = mainline.filter((task) => pending(task) && task.state === 'succeeded');
  const ahead = own.findLast(isLive) ?? own.findLast(pending) ?? (whole.length === 1 ? whole[0] : undefined);
  return ahead && baseOn(ahead);
}

/** A retry continues from the partial work. If there is none, it starts where the task did, or from that task's retry. */
export function retryBase(failed: Task, workspace: ListedWorkspace, tasks: readonly Task[]): Base | undefined {
  checkPresent(workspace);
  if (!isSameWorkspace(failed.workspace, workspace)) return undefined;
  if (offers(failed, 'pending') || isQuarantined(failed)) return baseOn(failed);
  // The partial work is in the checkout by now, so a new checkpoint has it and the task's old base does not.
  if (offers(failed, 'integrated')) return undefined;
  const latest = (id: string | undefined): Task | undefined => {
    const task = tasks.find((other) => other.id === id);
    return task?.retriedAs ? (latest(task.retriedAs) ?? task) : task;
  };
  const ahead = latest(failed.base?.task);
  return ahead && (isLive(ahead) || !offers(ahead, 'integrated')) ? baseOn(ahead) : undefined;
}

/** A follow-up needs its base to succeed only if that is still live. Otherwise the person knew how it ended. */
export function baseOn(task: Task): Base {
  return { task: task.id, mustSucceed: isLive(task) && task.cancelledBy === undefined };
}

function named(target: string, tasks: readonly Task[]): Task {
  const usable = tasks.filter((task) => isLive(task) || (task.artifact && task.artifact.state !== 'discarded'));
  const name = target.toLowerCase();
  const ofHarness = usable.filter((task) => task.harness.toLowerCase() === name);
  const found =
    usable.find(({ id }) => id === name) ??
    ofHarness.findLast((task) => isLive(task) || offers(task, 'pending')) ??
    ofHarness.at(-1);
  if (found) return found;
  const ids = usable.map(({ id }) => id).reverse();
  const advice = ids[0]
    ? say`There is ${listed(ids, 8)}: try ${code(`--on ${ids[0]}`)}.`
    : say`Leave out ${code('--on')} to start from the checkout.`;
  throw new Refusal(
    'no_target',
    say`${code(target)} has no changes or live task in this thread to build on. ${advice}`,
  );
}
