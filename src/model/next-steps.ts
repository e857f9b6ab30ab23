import type { Information } from './brief.ts';
import { isAuxiliary } from './coordination.ts';
import { chainOf } from './lineage.ts';
import { canRetry, type Fixing, failsVerify, hasArtifact, hasChanges, isLive, offers, type Task } from './task.ts';

// What can be done next with a task. A button and its typed twin both go by these.

export function canImplement(task: Task): boolean {
  const { state, brief, implementedAs } = task;
  return state === 'succeeded' && brief.permission === 'readonly' && !implementedAs && !isAuxiliary(task);
}

export function canFix(task: Task): boolean {
  return failsVerify(task) && hasOpenWork(task);
}

/** The attempts so far, if the task's check has failed and `fixAttempts`, which is `allowed`, has one left for it. */
export function fixingDue(task: Task, tasks: readonly Task[], allowed = 0): Fixing | undefined {
  if (!failsVerify(task) || task.failure || task.parent || !hasArtifact(task)) return undefined;
  // A resume or a fallback has only the attempts that were left.
  const chain = chainOf(task, tasks);
  const fixing = chain.find((one) => one.fixing)?.fixing ?? { attempt: 1, of: allowed + 1 };
  // `verify` was asked for with no agent. A check that a restart cut short may still be part of an agent's task.
  return chain.every(isCheckOnly) || fixing.stopped || fixing.attempt >= fixing.of ? undefined : fixing;
}

/** What an agent is given to fix, whether by a press or by `fixAttempts`. */
export function checkFailureOf({ brief, verification }: Task): Information {
  const how = verification?.result === 'timed_out' ? 'ran out of time' : 'failed';
  return {
    about: `The project's check ${how} on these files. Its command and the end of its output follow.`,
    text: `$ ${brief.verify?.command}\n${verification?.longOutput ?? verification?.output}`,
  };
}

export function canVerify(task: Task): boolean {
  return task.brief.verify !== undefined && task.brief.permission !== 'readonly' && hasOpenWork(task);
}

/** A worker is its coordinator's to hand over, and a check has no agent to replace. */
export function canContinue(task: Task): boolean {
  return canRetry(task) && !task.parent && !isCheckOnly(task);
}

/** The running task that Send now would interrupt for this queued follow-up. */
export function interruptedBy({ state, base, harness, retryOf }: Task, tasks: readonly Task[]): Task | undefined {
  if (state !== 'queued' || retryOf) return undefined;
  return tasks.find(
    (other) => other.id === base?.task && other.state === 'running' && !other.cancelledBy && other.harness === harness,
  );
}

export function isCheckOnly({ brief }: Pick<Task, 'brief'>): boolean {
  return brief.follows?.as === 'verify';
}

/** Leaves out each task whose work went straight on in another, so that it is the other's outcome that people hear of. */
export function withoutHandedOn(tasks: readonly Task[]): Task[] {
  return tasks.filter(({ id }) => !tasks.some(({ retryOf, retryFor }) => retryOf === id && retryFor));
}

/** Without git there is no artifact, and a task's work stays open in the workspace itself. */
function hasOpenWork(task: Task): boolean {
  return task.workspace.git ? hasChanges(task) && offers(task, 'pending') && !task.artifact?.intent : !isLive(task);
}
