import type { Brief } from '../../model/brief.ts';
import { budgetLeft, budgetSpent } from '../../model/coordination.ts';
import { Refusal, type Request } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import type { Config } from '../../settings/config.ts';
import { briefFor } from './brief.ts';

/** All that a coordinator may choose. The workspace, verify and `danger` are not among it. */
export type WorkerRequest = Required<Pick<Request, 'objective' | 'harnesses'>> & Pick<Request, 'mode' | 'model'>;

/** `share` is the number of workers that the call starts, among which the coordinator's budget is divided. */
export function workerBrief(
  { objective, mode = 'general', model }: WorkerRequest,
  { harness, share, holdsReadonly }: { harness: string; share: number; holdsReadonly?: boolean },
  coordinator: Task,
  { config, tasks }: { config: Config; tasks: readonly Task[] },
): Brief {
  const brief = briefFor({ objective, mode, model }, harness, coordinator.workspace, config);
  if (brief.permission === 'danger' || brief.coordinates || brief.focus?.kind === 'candidates') {
    throw new Refusal('not_allowed', say`A worker cannot be given the mode ${code(brief.mode)}.`);
  }
  if (coordinator.brief.permission === 'readonly' && !holdsReadonly) {
    throw new Refusal('not_allowed', say`${harness} cannot be held to read-only`);
  }
  const spent = budgetSpent(coordinator, tasks);
  if (spent) throw new Refusal('limit', say`The budget of ${spent.detail} is spent.`);
  const left = budgetLeft(coordinator, tasks);
  return {
    ...brief,
    permission: coordinator.brief.permission === 'readonly' ? 'readonly' : brief.permission,
    budgetUsd: left && Math.min(left / share, brief.budgetUsd ?? left),
  };
}
