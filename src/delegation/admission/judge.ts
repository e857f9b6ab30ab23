import type { Brief } from '../../model/brief.ts';
import { Refusal } from '../../model/request.ts';
import { isLive, offers, type Task, type WorkspaceRef } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { isSameWorkspace } from './choose.ts';

/** A judge's brief names its candidates: what is pending of the thread's newest request that had several rows. */
export function withCandidates(brief: Brief, workspace: WorkspaceRef, all: readonly Task[]): Brief {
  if (brief.focus?.kind !== 'candidates') return brief;
  const tasks = all.filter(
    (task) => isSameWorkspace(task.workspace, workspace) && !task.parent && task.brief.focus?.kind !== 'candidates',
  );
  const last = tasks.findLast((task) => tasks.some((other) => other !== task && other.request === task.request));
  // A follow-up or a retry stands for the candidate that it came from.
  const rivals = tasks.filter(({ group, origin }) =>
    [group, ...(origin?.ancestors.map((step) => step.group) ?? [])].includes(last?.group ?? ''),
  );
  const live = rivals.filter(isLive).map(({ id }) => id);
  if (live.length > 0) throw new Refusal('busy', say`Not yet: ${listed(live)} has not finished.`);
  const candidates = rivals.filter((task) => offers(task, 'pending')).map(({ id }) => id);
  if (candidates.length > 1) return { ...brief, focus: { kind: 'candidates', tasks: candidates } };
  throw new Refusal(
    'no_target',
    say`There are no results to compare in this thread. Ask several agents first, as in ${code('all: fix the flaky test')}.`,
  );
}
