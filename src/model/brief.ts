import { z } from 'zod';
import { SharedFile } from './thread.ts';

export const Permission = z.enum(['readonly', 'edit', 'danger']);
export type Permission = z.infer<typeof Permission>;

/** What a task is to look at: a diff, a pull request, some paths, or the candidates of a fan-out. */
export const Focus = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('diff') }),
  z.object({ kind: z.literal('pr'), pr: z.string().optional() }),
  z.object({ kind: z.literal('paths'), paths: z.array(z.string()) }),
  z.object({ kind: z.literal('candidates'), tasks: z.array(z.string()) }),
]);
export type Focus = z.infer<typeof Focus>;

/** The chat message that asked for a task. `at` is by the platform's clock. */
export const Source = z.object({
  id: z.string(),
  at: z.number().optional(),
  isReply: z.boolean().optional(),
  files: z.array(SharedFile).optional(),
  quoted: z.string().optional(),
  unread: z.array(z.string()).optional(),
});
export type Source = z.infer<typeof Source>;

/** Untrusted material that comes with a task. `about` is our own sentence that introduces it to the agent. */
export const Information = z.object({
  about: z.string(),
  text: z.string(),
  /** An app sent it and set off the task, with no person between. */
  isAlert: z.boolean().optional(),
});
export type Information = z.infer<typeof Information>;

/** What a task is to do. It is fixed at admission, so that a change of config does not alter a queued task. */
export const Brief = z.object({
  objective: z.string(),
  mode: z.string(),
  /** The request's first word, if that is what chose the mode. */
  modeWord: z.string().optional(),
  instructions: z.string(),
  permission: Permission,
  model: z.string().optional(),
  effort: z.string().optional(),
  budgetUsd: z.number().optional(),
  focus: Focus.optional(),
  /** `asked` marks a command from `--verify`, which runs even if the task changed nothing. */
  verify: z.object({ command: z.string(), asked: z.boolean() }).optional(),
  resume: z.string().optional(),
  coordinates: z.boolean().optional(),
  source: Source.optional(),
  information: Information.optional(),
  /** From `--branch`: a branch, or a pull request's number or link. */
  branch: z.string().optional(),
  fresh: z.boolean().optional(),
  /** The task whose conflict this one is to resolve. */
  resolves: z.string().optional(),
  /** The task whose Implement, Fix or `verify` this is. It has that task's objective. */
  follows: z.object({ task: z.string(), as: z.enum(['implement', 'fix', 'verify']) }).optional(),
});
export type Brief = z.infer<typeof Brief>;

/**
 * A message that its requester sent to a running task. `brief` is the follow-up that it becomes if the run ends first.
 * One that is left `sending` may or may not have arrived, and is never sent again by itself.
 */
export const Steer = z.object({
  request: z.string(),
  brief: Brief,
  state: z.enum(['waiting', 'sending', 'delivered', 'requeued']),
  /** Its message was deleted. It is dropped as soon as it is known not to have reached the run. */
  isWithdrawn: z.boolean().optional(),
});
export type Steer = z.infer<typeof Steer>;
