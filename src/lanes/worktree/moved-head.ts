import { compareTrees } from '../../git/diff.ts';
import { headOf, type Lane } from './lane.ts';
import { type Step, stepsSince } from './reflog.ts';

/**
 * Whether the lane's files, `tree`, rest on another commit than `start`. Their difference from `start` then holds more
 * than the agent did, and may revert the user's work. Committing, amending and squashing do not count.
 */
export async function restsOnAnotherCommit(lane: Lane, start: string, tree: string): Promise<boolean> {
  if (!lane.gitDir || lane.detachedAt === start) return false;
  const head = await headOf(lane);
  if (!head) return true;
  const steps = await stepsSince(lane, start);
  // The reflog may be turned off.
  if (steps.at(-1)?.commit !== head) steps.push({ commit: head, move: 'reset' });

  // Follow HEAD through the reflog. `own` holds the start and what the agent committed on top of it. `away` is the step
  // that last took HEAD off those commits, unless it has come back since.
  const own = new Set([start]);
  let away: Step | undefined;
  for (const [at, step] of steps.entries()) {
    if (step.commit === steps[at - 1]?.commit) continue;
    if (own.has(step.commit)) away = undefined;
    else if (step.move === 'checkout' || (step.move && away?.move !== 'checkout')) away = step;
    else if (!away) own.add(step.commit);
  }
  if (!away) return false;

  const brought = await compareTrees(lane.git, start, away.commit);
  if (away.move === 'checkout') return brought.length > 0;
  if (steps.length === 1 && (await lane.git.attempt(['merge-base', '--is-ancestor', start, head])).code === 0)
    return false;
  const edited = new Set((await compareTrees(lane.git, away.commit, tree)).map(({ path }) => path));
  return brought.some(({ path }) => !edited.has(path));
}
