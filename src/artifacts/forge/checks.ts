import { z } from 'zod';
import { State } from './pull-request.ts';

const PASSING = ['SUCCESS', 'NEUTRAL', 'SKIPPED'];
const UNDER_WAY = ['', 'PENDING', 'EXPECTED'];

const text = z.string().nullish();

/** GitHub has two kinds: a check run has a name and a conclusion, and a commit status has a context and a state. */
const Check = z
  .object({ name: text, context: text, conclusion: text, state: text, detailsUrl: text, targetUrl: text })
  .extend({ workflowName: text, startedAt: text, completedAt: text })
  .transform(({ name, context, conclusion, state, detailsUrl, targetUrl, workflowName, startedAt, completedAt }) => {
    const result = conclusion || state || '';
    return {
      name: name || context || '',
      workflow: workflowName ?? '',
      startedAt: Date.parse(startedAt ?? ''),
      completedAt: Date.parse(completedAt ?? ''),
      link: detailsUrl || targetUrl || '',
      state: UNDER_WAY.includes(result) ? 'pending' : PASSING.includes(result) ? 'passed' : 'failed',
      isCancelled: result === 'CANCELLED',
      isSkipped: result === 'SKIPPED',
    } as const;
  });
export type Check = z.infer<typeof Check>;

/** What gh says of the checks on a pull request's newest commit. */
export const CheckReport = State.extend({
  headRefOid: z.string(),
  statusCheckRollup: z
    .array(Check)
    .nullable()
    .transform((checks) => checks?.filter((check) => !isSuperseded(check, checks)) ?? []),
});
export type CheckReport = z.infer<typeof CheckReport>;

/**
 * GitHub goes on listing a run that it cancelled in favour of a newer one of the same job. A run that overlapped it is no
 * successor, since a job can run for the push and for the pull request side by side.
 */
function isSuperseded({ isCancelled, name, workflow, completedAt }: Check, checks: readonly Check[]): boolean {
  // gh gives a missing time as the year 1.
  const follows = ({ state, startedAt }: Check): boolean =>
    state === 'pending' || (completedAt > 0 && startedAt >= completedAt);
  const runs = checks.filter((other) => other.name === name && other.workflow === workflow);
  return isCancelled && runs.some((other) => !other.isCancelled && !other.isSkipped && follows(other));
}

/** Cancelled checks come last, since one job of a matrix that fails has the others cancelled. */
export function failedIn({ statusCheckRollup }: CheckReport): Check[] {
  return statusCheckRollup
    .filter(({ state }) => state === 'failed')
    .sort((a, b) => Number(a.isCancelled) - Number(b.isCancelled));
}
