import { z } from 'zod';
import { Checks, Destination } from './destination.ts';

/** One file of a diff. A binary file counts no lines. */
export const FileChange = z.object({ path: z.string(), added: z.number(), removed: z.number() });
export type FileChange = z.infer<typeof FileChange>;

/** Why an Integrate or an Undo changed nothing. */
export const IntegrationFailure = z.object({
  code: z.enum([
    'conflict',
    'operation_in_progress',
    'unmerged',
    'in_the_way',
    'submodule',
    'outside_sparse',
    'no_permission',
    'changed_meanwhile',
    'off_branch',
    'already_there',
    'not_there',
    'branch_moved',
    'branch_ended',
    'default_branch',
    'checked_out',
    'interrupted',
    'error',
  ]),
  files: z.array(z.string()),
  detail: z.string().optional(),
  /** The commit that a conflict was with, if that was a branch and not the checkout. */
  onto: z.string().optional(),
  /** The integrated task that a conflict was with, which could be undone to make way. */
  undoFirst: z.string().optional(),
});
export type IntegrationFailure = z.infer<typeof IntegrationFailure>;

export const Route = z.enum(['apply', 'branch', 'pr']);
export type Route = z.infer<typeof Route>;

/** The commit that was made of an artifact, and its branch. It is kept after a failure, for the next attempt to go on from. */
export const Delivery = Destination.extend({
  as: Route.exclude(['apply']),
  commit: z.string(),
  /** The tip that the commit was added to, unless the commit began the branch. */
  parent: z.string().optional(),
  /** The thread had the branch already. */
  updates: z.boolean().optional(),
  checks: Checks.optional(),
});
export type Delivery = z.infer<typeof Delivery>;

/** An Integrate or an Undo that is under way. `id` also names its journal. */
export const Intent = z.object({
  id: z.string(),
  action: z.enum(['integrate', 'undo']),
  by: z.string(),
  as: Route.optional(),
});
export type Intent = z.infer<typeof Intent>;

const Decision = z.object({
  action: z.enum(['integrate', 'undo', 'discard', 'restore']),
  by: z.string(),
  at: z.number(),
  /** Present if the decision could not be carried out. */
  failure: IntegrationFailure.optional(),
  /** What an Integrate or an Undo wrote to the checkout. */
  written: z.array(FileChange).optional(),
  /** The files whose part of the change it expected in the checkout, and did not find there. */
  missing: z.array(z.string()).optional(),
  /** The branch that the checkout was on, if the task began on another. */
  branch: z.string().optional(),
});
export type Decision = z.infer<typeof Decision>;

/** How an Integrate or an Undo ended. */
export type Outcome = Omit<Decision, 'action' | 'by' | 'at'>;

export const Artifact = z.object({
  commit: z.string(),
  tree: z.string(),
  /** The whole change, measured against the checkpoint. */
  files: z.array(FileChange),
  state: z.enum(['pending', 'integrated', 'discarded', 'superseded']),
  /** When the artifact entered this state. */
  since: z.number(),
  /** The task whose artifact took its place, as a follow-up, as the chosen candidate of a fan-out, or by applying it. */
  supersededBy: z.object({ task: z.string(), as: z.enum(['follow_up', 'rival', 'applied']) }).optional(),
  intent: Intent.optional(),
  /** The id of the intent that put it in the checkout, which Undo reverses. */
  integration: z.string().optional(),
  delivery: Delivery.optional(),
  /** Who pressed what, oldest first. */
  decisions: z.array(Decision),
});
export type Artifact = z.infer<typeof Artifact>;

/** What collection finds in a lane. */
export type Changes = Pick<Artifact, 'commit' | 'tree' | 'files'>;

/** An empty artifact is never offered. It is on record only so that follow-ups can build on it. */
export function isEmpty({ files, state }: Artifact): boolean {
  return files.length === 0 && state === 'superseded';
}

/** Whether the last attempt at integration met a conflict, which a harness could resolve. */
export function hasConflict({ state, intent, decisions }: Artifact): boolean {
  const { action, failure } = decisions.at(-1) ?? {};
  return state === 'pending' && !intent && action === 'integrate' && failure?.code === 'conflict';
}

/** The last decision that was carried out. */
export function standingDecision({ decisions }: Artifact): Decision | undefined {
  return decisions.findLast(({ failure }) => !failure);
}

/** The files to show for an artifact. Once it is in the checkout, they are those that Integrate wrote. */
export function shownFiles(artifact: Artifact): FileChange[] {
  return (artifact.state === 'integrated' && standingDecision(artifact)?.written) || artifact.files;
}
