import { hasConflict } from '../../model/artifact.ts';
import type { Brief, Information } from '../../model/brief.ts';
import { Refusal } from '../../model/request.ts';
import { hasChanges, isLive, leavesConflict, offers, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { pullRequestToRead } from '../../run/first-checkpoint.ts';
import type { Config } from '../../settings/config.ts';
import { baseOn, chooseBase } from './base.ts';
import { briefFor } from './brief.ts';
import type { Draft } from './draft.ts';

// The follow-ups that a button asks for. Each has a key by which a second press is a replay of the first.

export interface FollowUp {
  as: NonNullable<Brief['follows']>['as'];
  /** For a Fix: what has failed. */
  information?: Information;
}

/** A task is implemented once. It may be fixed or checked again, once the last time has ended. */
export function followUpKey({ id }: Task, { as }: FollowUp, tasks: readonly Task[]): string {
  const last = tasks.findLast(({ brief }) => brief.follows?.task === id && brief.follows.as === as);
  if (!last || as === 'implement') return `${as}:${id}`;
  return isLive(last) ? last.request : `${as}:${id}:${last.id}`;
}

export function followUpOf(
  task: Task,
  { as, information }: FollowUp,
  { config, tasks }: { config: Config; tasks: readonly Task[] },
): Draft {
  const { id, harness, workspace, group, person, origin } = task;
  const follows = { task: id, as };
  if (as !== 'implement') {
    const brief = { ...aboutTheSame(task.brief), follows, information };
    return { harness, workspace, brief, base: baseOn(task), group, person };
  }
  const { objective, model, effort, budgetUsd } = task.brief;
  // What a review found in a pull request's files is mended there, and not in the checkout.
  const branch = origin?.checkpoint.isPullRequest ? pullRequestToRead(task) : undefined;
  const request = { objective, mode: 'implement', model, effort, budgetUsd, branch };
  const editing = briefFor(request, harness, workspace, config);
  // What the task looked at may have been integrated or replaced since. It then starts as any follow-up would.
  const examined = tasks.find((other) => other.id === origin?.ancestors[0]?.task && offers(other, 'pending'));
  // The thread may have moved to another branch since, and the work there is not what the task looked at.
  const related = tasks.filter(
    (other) => !other.origin || other.origin.checkpoint.series === origin?.checkpoint.series,
  );
  const base = examined ? baseOn(examined) : chooseBase({ branch }, harness, workspace, related);
  return { harness, workspace, brief: { ...editing, follows }, base, group, person };
}

/** The key of the attempt that is under way or has resolved this conflict, or else a key for the next attempt. */
export function resolveKey({ id, artifact }: Task, tasks: readonly Task[]): string {
  const first = `resolve:${id}:${artifact?.decisions.length}`;
  const last = tasks.findLast(({ brief }) => brief.resolves === id);
  if (!last) return first;
  const isResolved = last.state === 'succeeded' && hasChanges(last) && !leavesConflict(last);
  const isCurrent = last.queuedAt > (artifact?.decisions.at(-1)?.at ?? 0) && last.artifact?.state !== 'discarded';
  return isLive(last) || (isResolved && isCurrent) ? last.request : `${first}:${last.id}`;
}

export function resolutionOf({ id, artifact, brief, harness, workspace, group, person }: Task): Draft {
  if (!artifact || !hasConflict(artifact)) {
    throw new Refusal('wrong_state', say`${code(id)} has no conflict to resolve.`);
  }
  return { harness, workspace, brief: { ...aboutTheSame(brief), resolves: id }, group, person };
}

/** A brief without what held for its own run only. */
export function aboutTheSame({ focus, resume, source, information, resolves, follows, ...brief }: Brief): Brief {
  return brief;
}
