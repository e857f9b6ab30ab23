import { z } from 'zod';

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
    'changed_meanwhile',
    'off_branch',
    'already_there',
    'branch_moved',
    'interrupted',
    'error',
  ]),
  files: z.array(z.string()),
  detail: z.string().optional(),
  /** The commit that a conflict was with, if that was a branch and not the checkout. */
  onto: z.string().optional(),
});
export type IntegrationFailure = z.infer<typeof IntegrationFailure>;

export const Route = z.enum(['apply', 'branch', 'pr']);
export type Route = z.infer<typeof Route>;

/** A branch that was made of an artifact. It is kept after a failure, so that the next attempt goes on from there. */
export const Delivery = z.object({
  as: Route.exclude(['apply']),
  branch: z.string(),
  commit: z.string(),
  target: z.object({ remote: z.string(), branch: z.string() }).optional(),
  url: z.string().optional(),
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
});
export type Decision = z.infer<typeof Decision>;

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
