import type { Thread } from '../storm/people.ts';
import type { Row } from '../world/boards.ts';
import type { Run } from '../world/stage.ts';

/** All that a run must not find. `planted/plants.ts` has to show for each that it can be found. */
export const CHECKS = [
  'requests lost',
  'requests run twice',
  'boards left wrong',
  'closing replies doubled or missing',
  'messages to a run lost, doubled or falsely claimed',
  'fix attempts repeated or beyond the limit',
  'resumes repeated or beyond the limit',
  'workers orphaned or doubled',
  'schedules fired twice or not at all',
  'reloads not applied',
  'integrations half in',
  'conflicts applied',
  'pull requests or commits doubled',
  'deliveries falsely claimed',
  'writes that left the sandbox',
  'processes left',
  "files, index, HEAD or stash of the user's changed",
  'complaints of git fsck',
  'crashes, uncaught errors and unclean stops',
  'calls that a platform would refuse',
] as const;
export type Check = (typeof CHECKS)[number];

export type Finding = [check: Check, detail: string, thread?: Thread];

/** A thread, what it shows, and what the harnesses recorded. */
export interface Evidence {
  thread: Thread;
  rows: readonly Row[];
  /** The runs of a task. */
  runsOf(id: string): readonly Run[];
  /** The runs of a request, whatever their task. */
  runsFor(token: string): readonly Run[];
}
