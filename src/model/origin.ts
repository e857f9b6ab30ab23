import { z } from 'zod';
import { Destination } from './destination.ts';

export const Checkpoint = z.object({
  commit: z.string(),
  head: z.string().optional(),
  /** Shared by the tasks that deliver to one branch. `--fresh` and `--branch` each begin a new series. */
  series: z.string().optional(),
  /** The branch whose tip this is. */
  destination: Destination.optional(),
  /** It is the head of the pull request that the task is to read. */
  isPullRequest: z.boolean().optional(),
  /** Its files come from a stranger's fork. */
  isStrangers: z.boolean().optional(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** The task to build on. A task without a base starts from a new checkpoint. */
export const Base = z.object({ task: z.string(), mustSucceed: z.boolean() });
export type Base = z.infer<typeof Base>;

/** Where a task really started, known once its lane is ready. */
export const Origin = z.object({
  checkpoint: Checkpoint,
  /** The earlier artifacts that the task builds on, nearest first. The lane starts at the first, or else at the checkpoint. */
  ancestors: z.array(z.object({ task: z.string(), group: z.string(), commit: z.string() })),
  /** The top of the lane's worktree. */
  worktree: z.string(),
  /** The branch that the checkout was on at the checkpoint, or `HEAD` if it was on none. */
  branch: z.string().optional(),
  /** The tasks that stopped short, and whose work the lane holds. */
  unfinished: z.array(z.string()).optional(),
  /** For a Resolve: the merge, markers included, that its lane was put at in place of the checkpoint. */
  merged: z.string().optional(),
  /** For a Resolve and its follow-ups: the conflicted artifact, the files that conflict, and those that got no markers. */
  conflict: z.object({ commit: z.string(), files: z.array(z.string()), unmarked: z.array(z.string()) }).optional(),
});
export type Origin = z.infer<typeof Origin>;

export function startCommit({ ancestors, checkpoint }: Origin): string {
  return ancestors[0]?.commit ?? checkpoint.commit;
}
