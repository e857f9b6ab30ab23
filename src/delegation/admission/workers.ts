import { budgetLeft } from '../../model/coordination.ts';
import { Refusal, type Request } from '../../model/request.ts';
import type { Brief, Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import type { Config } from '../../settings/config.ts';
import { dollars } from '../../util/format.ts';
import { briefFor } from './brief.ts';

/** All that a coordinator may choose. The workspace, verify and `danger` are not among it. */
export type Order = Required<Pick<Request, 'objective' | 'harnesses'>> & Pick<Request, 'mode' | 'model'>;

/** `share` is the number of workers that the call starts. */
export function workerBrief(
  { objective, mode = 'general', model }: Order,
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
  const left = budgetLeft(coordinator, tasks);
  if (left !== undefined && left <= 0) {
    throw new Refusal('limit', say`The budget of ${dollars(coordinator.brief.budgetUsd ?? 0)} is spent.`);
  }
  return {
    ...brief,
    permission: coordinator.brief.permission === 'readonly' ? 'readonly' : brief.permission,
    budgetUsd: left && Math.min(left / share, brief.budgetUsd ?? left),
  };
}

export function supervised({ id, parent = '' }: Task): Refusal {
  return new Refusal(
    'busy',
    say`${code(id)} is a worker of ${code(parent)}, which decides about it until it has ended.`,
  );
}
