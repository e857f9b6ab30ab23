import { z } from 'zod';

/** A branch that a thread's tasks start from and deliver to. */
export const Destination = z.object({
  branch: z.string(),
  /** Absent for a branch that is only local. */
  remote: z.string().optional(),
  /** The `owner/name` of the stranger's fork that has the branch. It is reached in the same way as `remote`. */
  fork: z.string().optional(),
  /** What a pull request that the thread opens is for. */
  target: z.object({ remote: z.string(), branch: z.string() }).optional(),
  /** Its pull request, as gh knows it. */
  url: z.string().optional(),
  /** The link that the remote printed, where gh could open no pull request. */
  link: z.string().optional(),
});
export type Destination = z.infer<typeof Destination>;

/** A destination was found to take no more commits. */
export const Ending = z.object({ of: Destination, how: z.enum(['merged', 'closed', 'deleted']), at: z.number() });
export type Ending = z.infer<typeof Ending>;

/** How a pull request's checks stand after a push. `none` and `unfinished` say why they are no longer followed. */
export const Checks = z.object({
  state: z.enum(['pending', 'passed', 'failed', 'none', 'unfinished']),
  failed: z.array(z.string()).optional(),
});
export type Checks = z.infer<typeof Checks>;

/** A short name, such as `origin/fix-login`, or `alice:fix-login` in a fork. */
export function nameOf({ branch, remote, fork }: Destination): string {
  if (fork) return `${fork.split('/')[0]}:${branch}`;
  return remote ? `${remote}/${branch}` : branch;
}
