/** What is known about live tasks beside their records. None of it is stored. */

/** Why a queued task has not started. */
export type Obstruction =
  | { kind: 'ahead'; task: string }
  | { kind: 'lane' | 'workspace' | 'quarantine'; task: string }
  | { kind: 'harness' | 'slots'; cap: number };

export interface Wait {
  why: Obstruction;
  /** 1 is next in line for whatever it waits for. */
  place: number;
}

export interface Step {
  kind: 'tool' | 'words' | 'notice';
  text: string;
}

export interface Activity {
  phase: 'preparing' | 'setup' | 'working' | 'thinking' | 'collecting' | 'verifying';
  /** The last few, oldest first. */
  steps: Step[];
  /** How many came before those. */
  earlier: number;
  costUsd?: number;
}

export interface Progress {
  activity(task: string): Activity | undefined;
  wait(task: string): Wait | undefined;
}

const KEPT_STEPS = 4;

export const PREPARING: Activity = { phase: 'preparing', steps: [], earlier: 0 };

export function withStep(activity: Activity, step: Step): Activity {
  const steps = [...activity.steps, step].slice(-KEPT_STEPS);
  const dropped = activity.steps.length + 1 - steps.length;
  return { ...activity, phase: 'working', steps, earlier: activity.earlier + dropped };
}
