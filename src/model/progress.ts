import { duration } from '../util/format.ts';
import type { Intent } from './artifact.ts';
import { code, say, type Text } from './text.ts';

/** Why a queued task has not started. */
export type WaitReason =
  | { kind: 'ahead'; task: string }
  | { kind: 'lane' | 'workspace' | 'quarantine'; task: string }
  | { kind: 'harness' | 'slots' | 'coordinators'; cap: number };

export interface Wait {
  why: WaitReason;
  /** 1 is next in line for whatever it waits for. */
  place: number;
}

/** An Integrate or an Undo that others wait for, since one thing at a time happens in a checkout. */
export interface Holdup {
  task: string;
  action: Intent['action'];
}

export interface Step {
  kind: 'tool' | 'words' | 'notice';
  text: string;
}

export interface PlanItem {
  text: string;
  state: 'pending' | 'active' | 'done';
}

/** What a running task is doing just now, in more detail than its stored phase. */
export interface Activity {
  doing: 'preparing' | 'setup' | 'working' | 'thinking' | 'delegating' | 'collecting' | 'verifying';
  /** The last few, oldest first. */
  steps: Step[];
  /** How many came before those. */
  earlier: number;
  /** The agent's own to-do list, if it keeps one. */
  plan?: PlanItem[];
  costUsd?: number;
}

/** What is known about live tasks beside their records. None of it is stored. */
export interface Progress {
  activity(task: string): Activity | undefined;
  wait(task: string): Wait | undefined;
  /** What a task's checkpoint, or its own Integrate or Undo, is waiting for. */
  holdup(task: string): Holdup | undefined;
  /** The listener gets the ids of the tasks for which any of these has changed. */
  on(event: 'change', listener: (tasks: ReadonlySet<string>) => void): void;
}

export interface Holdups {
  setHoldup(task: string, holdup: Holdup | undefined): void;
}

const KEPT_STEPS = 4;

export const PREPARING: Activity = { doing: 'preparing', steps: [], earlier: 0 };

export function withStep(activity: Activity, step: Step): Activity {
  const steps = [...activity.steps, step].slice(-KEPT_STEPS);
  const dropped = activity.steps.length + 1 - steps.length;
  return { ...activity, doing: 'working', steps, earlier: activity.earlier + dropped };
}

export function waitReasonText(why: WaitReason, harness: string): Text {
  switch (why.kind) {
    case 'ahead':
      return say`it builds on ${code(why.task)}`;
    case 'lane':
      return say`${code(why.task)} has its worktree`;
    case 'workspace':
      return say`${code(why.task)} is using this workspace, which has no git`;
    case 'quarantine':
      return say`a process of ${code(why.task)} has not ended yet`;
    case 'harness':
      return say`${why.cap} of ${why.cap} ${harness} slots busy`;
    case 'coordinators':
      return say`${why.cap} of ${why.cap} coordinator slots busy`;
    case 'slots':
      return say`${why.cap} of ${why.cap} slots busy`;
  }
}

export function waitText({ why, place }: Wait, harness: string, queueTimeout: number): Text {
  const position = place === 1 ? say`next in line` : say`number ${place} in line`;
  return say`queued, ${position}: ${waitReasonText(why, harness)} (waits up to ${duration(queueTimeout)})`;
}
